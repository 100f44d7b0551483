package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var (
	downloaders  = []string{"curl", "wget", "iwr", "irm", "invoke-webrequest", "invoke-restmethod"}
	shells       = []string{"sh", "bash", "zsh", "dash", "ksh", "fish", "pwsh", "powershell"}
	interpreters = []string{"python", "node", "bun", "perl", "ruby", "php", "iex", "invoke-expression"}
)

// wrapperFlags names the programs that only start another, each with its flags that take a value.
func wrapperFlags(name string) ([]string, bool) {
	switch name {
	case "sudo", "doas":
		return []string{"-u", "-g", "-p", "-C", "-D", "--user", "--group"}, true
	case "env":
		return []string{"-u", "-C", "--unset", "--chdir"}, true
	case "timeout":
		return []string{"-s", "-k", "--signal", "--kill-after"}, true
	case "nice", "xargs", "exec":
		return []string{"-n", "-I", "-P", "-a"}, true
	case "command", "builtin", "nohup", "time", "setsid", "stdbuf", "busybox", "cmd":
		return nil, true
	}
	return nil, false
}

func unwrap(words []string) []string {
	for len(words) > 0 {
		name := program(words[0])
		valued, isWrapper := wrapperFlags(name)
		if !isWrapper {
			break
		}
		if name == "command" && len(words) > 1 && strings.EqualFold(words[1], "-v") {
			return nil // only looks the program up
		}
		words = skipFlags(words[1:], valued)
		for len(words) > 0 && (strings.Contains(words[0], "=") || name == "cmd" && strings.EqualFold(words[0], "/c")) {
			words = words[1:]
		}
		if name == "timeout" && len(words) > 0 {
			words = words[1:]
		}
	}
	return words
}

func skipFlags(words, valued []string) []string {
	for len(words) > 0 && strings.HasPrefix(words[0], "-") {
		if slices.Contains(valued, words[0]) && len(words) > 1 {
			words = words[1:]
		}
		words = words[1:]
	}
	return words
}

// hasFlag finds one of letters among short flags, which may be joined as in -rf.
func hasFlag(words []string, letters string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return isFlag(word, letters) })
}

func isFlag(word, letters string) bool {
	return strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") && strings.ContainsAny(word, letters)
}

// innerScript is the text given to eval or to a shell's -c.
func innerScript(words []string) (string, bool) {
	name := program(words[0])
	if name == "eval" {
		return strings.Join(words[1:], " "), true
	}
	if !slices.Contains(shells, name) {
		return "", false
	}
	if isPowerShell(name) { // the command is all the rest
		at := slices.IndexFunc(words, func(word string) bool { return abbreviates(word, "-command") })
		return strings.Join(words[at+1:], " "), at >= 0
	}
	at := slices.IndexFunc(words, func(word string) bool { return isFlag(word, "c") })
	if at < 0 {
		return "", false
	}
	if rest := skipFlags(words[at+1:], []string{"-o"}); len(rest) > 0 {
		return rest[0], true
	}
	return "", false
}

// isPowerShell is true of the shells whose options are words, which may be cut short, and not letters.
func isPowerShell(name string) bool { return name == "pwsh" || name == "powershell" }

func abbreviates(word, option string) bool {
	return len(word) > 1 && strings.HasPrefix(option, strings.ToLower(word))
}

func isInterpreter(name string) bool {
	return slices.Contains(shells, name) || slices.Contains(interpreters, strings.TrimRight(name, "0123456789.")) || name == "source" || name == "."
}

// ScriptOf is the word that a call gives an interpreter to run, if there is one.
func ScriptOf(words []string) string {
	name := program(words[0])
	for i := 1; i < len(words) && isInterpreter(name); i++ {
		if words[i] == "-" || !strings.HasPrefix(words[i], "-") {
			return words[i]
		}
		if slices.Contains(shells, name) && !isPowerShell(name) && strings.HasSuffix(words[i], "o") { // as in -euo pipefail
			i++
		}
	}
	return ""
}

// runsInput is true of "sh" and "python -", but not of "python -m json.tool", which reads its input as data.
func runsInput(words []string) bool {
	name := program(words[0])
	if slices.Contains(shells, name) && hasFlag(words[1:], "s") {
		return true
	}
	return isInterpreter(name) && slices.Contains([]string{"", "-", "/dev/stdin"}, ScriptOf(words))
}

// runsArgument is true when a substitution is the code to run, as in sh -c "$(…)" or source <(…).
func runsArgument(call *syntax.CallExpr, words []string) bool {
	name := program(words[0])
	if name == "${}" {
		return len(call.Assigns) == 0
	}
	operands := skipFlags(words[1:], nil)
	return ScriptOf(words) == "${}" || name == "eval" && len(operands) > 0 && operands[0] == "${}"
}

// packages returns those that a runner such as npx would fetch.
func packages(words []string) (specs []string) {
	name, args := program(words[0]), words[1:]
	for _, runner := range [][]string{{"pnpm", "dlx"}, {"yarn", "dlx"}, {"npm", "exec"}, {"bun", "x"}, {"pipx", "run"}, {"uv", "tool", "run"}} {
		if name == runner[0] && len(words) > len(runner) && slices.Equal(words[1:len(runner)], runner[1:]) {
			name, args = "npx", words[len(runner):]
			if runner[len(runner)-1] == "run" {
				name = "uvx"
			}
		}
	}
	// A naming flag makes the first operand a program's name; otherwise that is the package.
	var naming, adding, valued []string
	switch name {
	case "npx", "bunx", "pnpx":
		naming, valued = []string{"-p", "--package"}, []string{"--registry", "--cache", "--prefix", "-c"}
	case "uvx":
		naming, adding, valued = []string{"--from", "--spec"}, []string{"-w", "--with"}, []string{"-p", "--python", "--index", "--index-url", "--env-file"}
	default:
		return nil
	}
	named := false
	for i := 0; i < len(args); i++ {
		flag, value, joined := strings.Cut(args[i], "=")
		switch {
		case flag == "--no-install" || flag == "--no" || flag == "--offline":
			return nil
		case slices.Contains(naming, flag) || slices.Contains(adding, flag):
			if !joined && i+1 < len(args) {
				i++
				value = args[i]
			}
			specs, named = append(specs, value), named || slices.Contains(naming, flag)
		case slices.Contains(valued, args[i]):
			i++
		case strings.HasPrefix(args[i], "-"):
		case named:
			return specs
		default:
			return append(specs, args[i])
		}
	}
	return specs
}

// isPinned is also true of a path or a variable, which is no name in a registry.
func isPinned(spec string) bool {
	if spec == "" || strings.ContainsAny(spec[:1], "./$") {
		return true
	}
	at := strings.LastIndexAny(spec, "@=#")
	if at <= 0 {
		return false
	}
	version := spec[at+1:]
	release, _, _ := strings.Cut(strings.TrimPrefix(version, "v"), "-")
	isCommit := len(version) == 40 && strings.Trim(version, "0123456789abcdef") == ""
	isNumber := release != "" && release[0] >= '0' && release[0] <= '9' && !strings.Contains(release, "x") && !strings.ContainsAny(version, "*|, ")
	return isCommit || isNumber && (strings.HasSuffix(spec[:at+1], "==") || spec[at] != '=' && strings.Count(release, ".") >= 2)
}
