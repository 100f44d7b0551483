package shell

import (
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A script can be far longer than the parser may be given, so it is examined a line at a time.

// maxJoined is the length past which no further line is joined to one that goes on.
const maxJoined = 4096

// fetchers has a part of the name of each program that downloads, or that fetches a package and runs it.
var fetchers = []string{"curl", "wget", "npx", "bunx", "uvx", "pipx run", "pnpm dlx", "yarn dlx", "npm exec", "bun x ", "uv tool run"}

// FetchingLines yields each line of a script that may fetch something, with its number and with the lines that continue it.
func FetchingLines(script string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		number, first, start, end := 0, 1, 0, 0
		for line := range strings.Lines(script) {
			number, end = number+1, end+len(line)
			if goesOn(strings.TrimSpace(line)) && end-start < maxJoined && end < len(script) {
				continue
			}
			joined := strings.TrimSpace(script[start:end])
			fetches := slices.ContainsFunc(fetchers, func(name string) bool { return strings.Contains(joined, name) })
			if fetches && joined[0] != '#' && !yield(first, joined) {
				return
			}
			first, start = number+1, end
		}
	}
}

func goesOn(line string) bool {
	return !strings.HasPrefix(line, "#") && (strings.HasSuffix(line, `\`) || strings.HasSuffix(line, "|") || strings.HasSuffix(line, "&&"))
}

// compoundStart matches keywords, a function's head and a case's pattern, which need other lines to be valid.
var compoundStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^((if|elif|while|until|then|else|do|\{|\w+\(\))\s+|[^\s()]+\)\s*)+`)
})

// ExamineLine says whether a line of a script runs a download or an unpinned package.
func ExamineLine(line string) Report {
	found := Examine(line, nil)
	if found.Unparsed {
		found.addFetches(Examine(compoundStart().ReplaceAllString(line, ""), nil))
	}
	return Report{RunsDownload: found.RunsDownload, Unpinned: found.Unpinned}
}
