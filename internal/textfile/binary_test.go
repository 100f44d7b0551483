package textfile

import "testing"

func TestANULDoesNotHideAScript(t *testing.T) {
	for content, want := range map[string]bool{
		"":                              false,
		"caf\xe9\n":                     false,
		"#!/bin/sh\n# \x00\xff\nrun\n":  false,
		"# sourced\n# \x00\nrun\n":      false,
		"\x7fELF\x02\x01\x01\x00":       true,
		"\x89PNG\r\n\x1a\n\x00\x00\x00": true,
	} {
		if IsBinary([]byte(content)) != want {
			t.Errorf("%q: binary is not %t", content, want)
		}
	}
}
