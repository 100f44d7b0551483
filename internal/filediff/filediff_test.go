package filediff_test

import (
	"strings"
	"testing"

	"orrery.internal/orrery/internal/bundle"
	"orrery.internal/orrery/internal/filediff"
)

func TestWhichFilesAreShownAsLines(t *testing.T) {
	for content, want := range map[string]string{
		"run\n":                         "+run\n",
		"\xff\xfer\x00u\x00n\x00\n\x00": "+run\n",
		"\xff\xfe\nrun\n":               "+run\n",
		"\x7fELF\x00":                   "",
	} {
		added := filediff.Change{Path: "a", After: &bundle.Entry{Size: int64(len(content))}}
		diff, isText, err := added.Lines("a", nil, func(string) ([]byte, error) { return []byte(content), nil })
		if err != nil || isText != (want != "") || !strings.HasSuffix(diff, want) {
			t.Errorf("%q: got %q, %t, %v", content, diff, isText, err)
		}
	}
}
