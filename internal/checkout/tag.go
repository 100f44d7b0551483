package checkout

import (
	"cmp"
	"context"
	"strings"
)

// Tag is what a checkout knows of a tag.
type Tag struct {
	// Tagger is the e-mail address of an annotated tag's tagger, or else of the tagged commit's committer.
	Tagger string
	Commit string
}

// Tag takes a tag that the checkout lacks to be on HEAD, as it is in a CI job that fetched no tags.
func (h *Head) Tag(ctx context.Context, name string) (Tag, error) {
	ref, tag := "refs/tags/"+name, Tag{Commit: h.Commit}
	// A pattern matches more than its own name.
	listed, err := git(ctx, h.top, "for-each-ref", "--format=%(refname) %(taggeremail)", ref)
	if err != nil {
		return Tag{}, err
	}
	for line := range strings.Lines(listed) {
		if tagger, found := strings.CutPrefix(line, ref+" "); found {
			tag.Tagger, tag.Commit = strings.Trim(tagger, "<> \n"), ref
		}
	}
	commit, err := git(ctx, h.top, "log", "-1", "--no-show-signature", "--format=%H %ce", tag.Commit+"^{commit}", "--")
	id, committer, _ := strings.Cut(strings.TrimSpace(commit), " ")
	return Tag{cmp.Or(tag.Tagger, committer), id}, err
}
