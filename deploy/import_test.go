package deploy_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"orrery.internal/orrery/internal/clienttest"
	"orrery.internal/orrery/internal/testfs"
)

// It names types as well as using them, which fails for one that is internal.
const importer = `package main

import (
	"context"
	"fmt"
	"os"

	"orrery.internal/orrery/client"
	"orrery.internal/orrery/client/card"
	"orrery.internal/orrery/client/gitsource"
)

func check[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func main() {
	ctx := context.Background()
	c := check(client.New(client.Options{Home: os.Args[1], Fetcher: gitsource.New(gitsource.Options{})}))
	check(c.AddMarketplace(ctx, client.NewMarketplace{Location: os.Args[2]}))
	plan := check(c.PlanInstall(ctx, "terraform-review", ""))
	defer plan.Close()
	var hooks []card.Hook = plan.Reviews[0].Card.Hooks
	check(c.Apply(ctx, check(plan.Approve(plan.Fingerprint()))))
	var installed []client.Installed = check(c.List(ctx))
	fmt.Println(installed[0].Name, installed[0].Status, hooks[0].Event)
}
`

func TestASeparateModuleCanImportTheClient(t *testing.T) {
	root, err := filepath.Abs("..")
	must(t, err)
	// With the same requirements, it builds from the modules that are already here.
	_, requirements, _ := strings.Cut(read(t, "../go.mod"), "\n")
	dir := clienttest.Folder(t, "agent", testfs.Files{
		"go.mod":  fmt.Sprintf("module example.com/agent\nrequire orrery.internal/orrery v0.0.0\nreplace orrery.internal/orrery => %q\n%s", root, requirements),
		"go.sum":  read(t, "../go.sum"),
		"main.go": importer,
	})
	command := exec.CommandContext(t.Context(), "go", "run", ".", t.TempDir(), filepath.Join(root, "testdata", "marketplace"))
	command.Dir, command.Env = dir, append(os.Environ(), "GOWORK=off")
	if said, err := command.CombinedOutput(); err != nil || !strings.HasSuffix(string(said), "terraform-review ok PostToolUse\n") {
		t.Fatalf("%v: %s", err, said)
	}
}

func TestTheImageIsBuiltFromEveryFolderThatTheProgramsImport(t *testing.T) {
	packages, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "../cmd/...").Output()
	must(t, err)
	included := read(t, "../.dockerignore")
	for name := range strings.FieldsSeq(string(packages)) {
		if own, ok := strings.CutPrefix(name, "orrery.internal/orrery/"); ok {
			if top, _, _ := strings.Cut(own, "/"); !strings.Contains(included, "\n!"+top+"\n") {
				t.Fatalf(".dockerignore leaves out %s", own)
			}
		}
	}
}
