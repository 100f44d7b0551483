package mirror_test

import (
	"fmt"
	"slices"
	"testing"

	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/server"
	"orrery.internal/orrery/internal/servertest"
	"orrery.internal/orrery/internal/wire"
)

func TestThousandsOfChangesArePublishedInParts(t *testing.T) {
	t.Parallel()
	registry, repo, entries := servertest.Start(t, server.Config{}), gittest.NewRepo(t, t.TempDir()), make([]string, 5001)
	for i := range entries {
		entries[i] = fmt.Sprintf(`{"name": "p%d", "source": "./p"}`, i)
	}
	repo.Commit(gittest.Files{servertest.MarketplaceFile: servertest.Listing(entries...), "p/commands/go.md": "Go."})
	if made, listed := registry.Mirror("m", repo.Dir).NewReleases, len(registry.Index("m").Plugins); made != len(entries) || listed != len(entries) {
		t.Errorf("made %d and listed %d", made, listed)
	}
	audit, err := registry.Admin.Audit(t.Context(), wire.AuditQuery{Marketplace: "m"})
	registry.Must(nil, err)
	if parts := slices.DeleteFunc(audit.Events, func(e wire.Event) bool { return e.Action != "marketplace.sync" }); len(parts) != 2 {
		t.Errorf("published in %d transactions", len(parts))
	}
}
