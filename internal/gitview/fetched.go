package gitview

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"orrery.internal/orrery/internal/catalog"
	"orrery.internal/orrery/internal/store"
)

var (
	wanted = regexp.MustCompile(`want ([0-9a-f]{40})`)
	// packFollows is in the first lines of an answer that ends a negotiation before the client has said that it is done.
	packFollows = regexp.MustCompile(`packfile\n|ready\n`)
)

// Fetched returns the release that an answer delivers from a plugin's own repository, or nil: the latest if
// the request is for the branch, and otherwise the one whose tag it is for.
func (s *Server) Fetched(ctx context.Context, view *catalog.View, request Request, answer *os.File) (fetched *store.Release) {
	if view.Plugin == nil || !bytes.Contains(request.Body, []byte("want ")) {
		return nil
	}
	start := make([]byte, 4096)
	if n, _ := answer.ReadAt(start, 0); !bytes.Contains(request.Body, []byte("done\n")) && !packFollows.Match(start[:n]) {
		return nil
	}
	// Without the repository, the download goes uncounted.
	_ = s.cache.Read(ctx, repositoryOf(view), func(dir string) error {
		wants := wanted.FindAllSubmatch(request.Body, 1000)
		isWanted := func(ref string) bool {
			commit, _ := os.ReadFile(filepath.Join(dir, ref))
			return slices.ContainsFunc(wants, func(want [][]byte) bool { return bytes.HasPrefix(commit, want[1]) })
		}
		forBranch := isWanted(branch)
		for tag, release := range tagsOf(view) {
			if forBranch && release.ID == view.Plugin.LatestID || !forBranch && isWanted("refs/tags/"+tag) {
				fetched = release.Release
			}
		}
		return nil
	})
	return fetched
}
