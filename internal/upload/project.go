// Package upload is the author's side of publishing: it finds the plugins that a tag means, packs them and sends them.
package upload

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"orrery.internal/orrery/internal/checkout"
	"orrery.internal/orrery/internal/folder"
	"orrery.internal/orrery/internal/limit"
	"orrery.internal/orrery/internal/marketplace"
)

// Project is a folder that holds one plugin or several.
type Project struct {
	io.Closer
	// files is the whole repository, since a link may lead anywhere in it, and dir is the folder there.
	files fs.FS
	dir   string
	// head is nil outside a checkout.
	head   *checkout.Head
	listed *marketplace.File
	limits *limit.Set
}

// Open reads HEAD if dir is in a git checkout, and otherwise the files that no .gitignore excludes.
func Open(ctx context.Context, dir string, limits *limit.Set) (*Project, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open the folder: %w", err)
	}
	p, err := openFiles(ctx, dir)
	if err != nil {
		return nil, err
	}
	p.limits = limits
	inside, err := fs.Sub(p.files, p.dir)
	if err == nil {
		p.listed, err = marketplace.Read(inside, filepath.Base(dir), limits)
	}
	if err != nil {
		_ = p.Close()
		return nil, err
	}
	return p, nil
}

func openFiles(ctx context.Context, dir string) (*Project, error) {
	top, steps, inCheckout := folder.WorkingCopy(dir)
	if !inCheckout {
		files, err := folder.Open(dir)
		return &Project{Closer: files, files: files, dir: "."}, err
	}
	within := path.Clean(strings.Join(steps, "/"))
	head, err := checkout.Open(ctx, top, within)
	if err != nil {
		return nil, err
	}
	if info, err := head.Files.Lstat(within); err != nil || !info.IsDir() {
		_ = head.Files.Close()
		return nil, fmt.Errorf("%s is not a committed folder of %s; commit it, or copy it out of the checkout to publish it as it is", within, top)
	}
	return &Project{Closer: head.Files, files: head.Files, dir: within, head: head}, nil
}
