package publish

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"orrery.internal/orrery/internal/bundle"
)

// sign is a secret that can be told by its look. Searching for start first is far quicker than a pattern.
type sign struct {
	name  string
	start []byte
	// rest follows start, and its group is the random part.
	rest *regexp.Regexp
}

func signOf(name, start, rest string) sign {
	return sign{name, []byte(start), regexp.MustCompile("^" + rest)}
}

const gitHubRest = `([A-Za-z0-9]{36})`

var signs = []sign{
	// The key's body must follow, with its line breaks real or escaped, so that prose may name the header.
	signOf("a private key", "PRIVATE KEY", `(?: BLOCK)?-----(?:\s|\\[rn]|[\w-]+: [^\n\\]*)*([A-Za-z0-9+/]{40,})`),
	signOf("a private key", "PuTTY-User-Key-File-", `\d: [^\n]*\nEncryption: (?s:.{0,900}?)Private-Lines: \d+\s+([A-Za-z0-9+/]{40,})`),
	signOf("a private key", "AGE-SECRET-KEY-1", `([0-9A-Z]{58})`),
	signOf("a GitHub token", "ghp_", gitHubRest),
	signOf("a GitHub token", "gho_", gitHubRest),
	signOf("a GitHub token", "ghu_", gitHubRest),
	signOf("a GitHub token", "ghs_", gitHubRest),
	signOf("a GitHub token", "ghr_", gitHubRest),
	signOf("a GitHub token", "github_pat_", `([A-Za-z0-9_]{82})`),
	signOf("a GitLab token", "glpat-", `([\w-]{20,})`),
	signOf("an AWS access key", "AKIA", `([A-Z2-7]{16})\b`),
	signOf("a Slack token", "xox", `[bpars]-\d{9,}-(?:\d+-)*([A-Za-z0-9]{24,})`),
	signOf("an Anthropic key", "sk-ant-", `\w+-([\w-]{80,})`),
	signOf("an OpenAI key", "sk-proj-", `([\w-]{40,})`),
	signOf("a Stripe key", "sk_live_", `([A-Za-z0-9]{24,})`),
	signOf("an npm token", "npm_", `([A-Za-z0-9]{36})\b`),
	signOf("a PyPI token", "pypi-AgE", `([\w-]{50,})`),
	signOf("an Orrery token", "orrery_", `([a-z2-7]{40})\b`),
}

const (
	scanChunk = 256 << 10
	// longestSecret is how far past its start a sign is read.
	longestSecret = 1024
	// maxLookalikes bounds the time that one upload can take, since each costs a run of a pattern.
	maxLookalikes = 20_000
)

// isPlaceholder knows the stand-ins that documentation uses.
func isPlaceholder(random []byte) bool {
	lower, letters := strings.ToLower(string(random)), map[rune]bool{}
	for _, letter := range lower {
		letters[letter] = true
	}
	return len(letters) < 8 || strings.Contains(lower, "example") || strings.Contains(lower, "xxxxxx") || strings.Contains(lower, "abcdefg") || strings.Contains(lower, "1234567")
}

// scanner reads one upload.
type scanner struct {
	buffer     []byte
	lookalikes int
}

// findSecrets names the first file and line that holds one, without repeating it.
func findSecrets(tree *bundle.Tree) error {
	s := scanner{buffer: make([]byte, scanChunk+longestSecret)}
	for _, file := range tree.Files() {
		content, err := file.Open()
		if err != nil {
			return err
		}
		if err := errors.Join(s.scan(file.Path, content), content.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (s *scanner) scan(path string, content io.Reader) error {
	buffer := s.buffer
	for kept, line := 0, 1; ; {
		n, err := io.ReadFull(content, buffer[kept:])
		text, last := buffer[:kept+n], errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		if err != nil && !last {
			return fmt.Errorf("%s: %w", path, err)
		}
		if name, at := s.firstSecret(text); name != "" {
			return fmt.Errorf("%s:%d holds %s, so nothing was published; revoke it, and take it out of the plugin", path, line+bytes.Count(text[:at], []byte("\n")), name)
		}
		if s.lookalikes > maxLookalikes {
			return fmt.Errorf("%s: the plugin holds over %d strings that start like a secret, which is too many to check", path, maxLookalikes)
		}
		if last {
			return nil
		}
		// The end is kept, for a secret that lies across two chunks.
		line += bytes.Count(text[:scanChunk], []byte("\n"))
		kept = copy(buffer, text[scanChunk:])
	}
}

func (s *scanner) firstSecret(text []byte) (name string, at int) {
	for _, sign := range signs {
		for from := 0; s.lookalikes <= maxLookalikes; {
			found := bytes.Index(text[from:], sign.start)
			if found < 0 {
				break
			}
			at, from = from+found, from+found+len(sign.start)
			if endsInRun(text[:at]) {
				continue
			}
			if match := sign.rest.FindSubmatch(text[from:min(len(text), at+longestSecret)]); match != nil && !isPlaceholder(match[1]) {
				return sign.name, at
			}
			s.lookalikes++
		}
	}
	return "", 0
}

// endsInRun reports whether a sign after this text is chance, as within an embedded image. A URL's user name is not, nor what follows an escaped line break.
func endsInRun(before []byte) bool {
	return len(before) > 0 && isBase64(before[len(before)-1]) && !bytes.HasSuffix(before, []byte("://")) && !bytes.HasSuffix(before, []byte(`\n`))
}

func isBase64(b byte) bool {
	return b == '+' || b == '/' || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}
