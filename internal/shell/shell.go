// Package shell says what a command line would do, from its parsed words. It never runs or expands anything.
package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// maxLength and maxBrackets bound the parser's recursion.
	maxLength   = 32 << 10
	maxBrackets = 2000
	// maxNesting is how far sh -c and eval are followed.
	maxNesting = 4
)

// Report is what one command line does.
type Report struct {
	// Calls holds the words of each simple command, without quotes and without wrappers such as sudo.
	// A variable reads "${NAME}" and any other expansion "${}".
	Calls [][]string
	// Blocked is the first thing it does that is on the blocked list.
	Blocked string
	// RunsDownload is set when what it downloads goes straight to an interpreter.
	RunsDownload bool
	// Unpinned are the packages that it fetches and runs at whatever version is newest.
	Unpinned []string
	// Unparsed is set when some of it is not valid shell, and so was not checked.
	Unparsed bool
}

// Examine reads a command as a shell would or, if it has args, as a program started directly.
func Examine(command string, args []string) Report {
	var r Report
	if len(args) > 0 {
		r.call(append([]string{command}, args...), 0)
		// An agent that does not know args gives the command to a shell.
		alone := Examine(command, nil)
		r.block(alone.Blocked)
		r.addFetches(alone)
	} else {
		r.script(command, 0)
	}
	return r
}

// Blocked says what a command does that is on the blocked list. It is empty for any other command.
func Blocked(command string, args []string) string { return Examine(command, args).Blocked }

func (r *Report) addFetches(other Report) {
	r.RunsDownload, r.Unpinned = r.RunsDownload || other.RunsDownload, append(r.Unpinned, other.Unpinned...)
}

func (r *Report) block(reason string) {
	if r.Blocked == "" {
		r.Blocked = reason
	}
}

func (r *Report) script(text string, nesting int) {
	if len(text) > maxLength || strings.Count(text, "(")+strings.Count(text, "[") > maxBrackets || nesting > maxNesting {
		r.block("is too long or too deeply nested to be checked")
		return
	}
	// Agents fill settings in before a shell sees them, and the dot is no valid shell.
	text = strings.ReplaceAll(text, "${user_config.", "${user_config_")
	// A shell runs the statements that come before a syntax error, so those are checked.
	for statement, err := range syntax.NewParser().StmtsSeq(strings.NewReader(text)) {
		if err != nil {
			r.Unparsed = true
		}
		if statement != nil {
			r.statement(statement, nesting)
		}
	}
}

func (r *Report) statement(statement *syntax.Stmt, nesting int) {
	// Each open node remembers how many calls came before it, so that the calls inside it are known when it closes.
	type opened struct {
		node   syntax.Node
		before counts
	}
	var stack []opened
	var seen, lastClosed counts
	syntax.Walk(statement, func(node syntax.Node) bool {
		if node != nil {
			stack = append(stack, opened{node, seen})
			return true
		}
		top := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		inside := seen.minus(top.before)
		switch node := top.node.(type) {
		case *syntax.CallExpr:
			words := r.call(render(node.Args), nesting)
			if len(words) > 0 && inside.downloads > 0 && runsArgument(node, words) {
				r.RunsDownload = true
			}
			seen.count(words)
		case *syntax.BinaryCmd:
			isPipe := node.Op == syntax.Pipe || node.Op == syntax.PipeAll
			if isPipe && inside.downloads > lastClosed.downloads && lastClosed.interpreters > 0 {
				r.RunsDownload = true
			}
		case *syntax.Redirect:
			r.block(blockedRedirect(node))
			// A statement's redirections are walked after its command, as in: bash < <(curl …).
			if owner := stack[len(stack)-1]; inside.downloads > 0 && node.Op.String()[0] == '<' && top.before.interpreters > owner.before.interpreters {
				r.RunsDownload = true
			}
		case *syntax.FuncDecl:
			r.block(blockedFunction(node))
		}
		lastClosed = inside
		return true
	})
}

// counts tallies the calls that fetch from the web, and those that run their standard input.
type counts struct{ downloads, interpreters int }

func (c counts) minus(other counts) counts {
	return counts{c.downloads - other.downloads, c.interpreters - other.interpreters}
}

func (c *counts) count(words []string) {
	switch {
	case len(words) == 0:
	case slices.Contains(downloaders, program(words[0])):
		c.downloads++
	case runsInput(words):
		c.interpreters++
	}
}

// call records one simple command, and returns its words without wrappers.
func (r *Report) call(words []string, nesting int) []string {
	words = unwrap(words)
	if len(words) == 0 {
		return nil
	}
	r.Calls = append(r.Calls, words)
	r.block(blockedCall(words))
	r.Unpinned = append(r.Unpinned, slices.DeleteFunc(packages(words), isPinned)...)
	if inner, ok := innerScript(words); ok {
		r.script(inner, nesting+1)
	}
	return words
}

func render(words []*syntax.Word) []string {
	texts := make([]string, len(words))
	for i, word := range words {
		var text strings.Builder
		renderParts(&text, word.Parts, false)
		texts[i] = text.String()
	}
	return texts
}

func renderParts(text *strings.Builder, parts []syntax.WordPart, quoted bool) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			for i := 0; i < len(part.Value); i++ {
				if part.Value[i] == '\\' && i+1 < len(part.Value) && (!quoted || strings.IndexByte("$`\"\\", part.Value[i+1]) >= 0) {
					i++
				}
				text.WriteByte(part.Value[i])
			}
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			renderParts(text, part.Parts, true)
		case *syntax.ParamExp:
			text.WriteString("${")
			if part.Param != nil {
				text.WriteString(part.Param.Value)
			}
			text.WriteString("}")
		default:
			text.WriteString("${}")
		}
	}
}

// program is a command's name without its folder. Case is folded, as many disks do.
func program(word string) string { return strings.TrimSuffix(strings.ToLower(path.Base(word)), ".exe") }
