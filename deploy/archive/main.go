// Command archive packs the programs that `make dist` built, from the root of the repository:
//
//	archive VERSION FOLDER PROGRAM-SYSTEM...
//
// Each gets an archive in FOLDER, whose SHA256SUMS lists them. The same programs always give the same bytes.
package main

import (
	"archive/tar"
	"archive/zip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
)

// fixedTime is the earliest that a zip can hold.
var fixedTime = time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)

type member struct {
	name, source string
	mode         fs.FileMode
}

func main() {
	if len(os.Args) < 4 {
		log.Fatal("usage: archive VERSION FOLDER PROGRAM-SYSTEM...")
	}
	if err := packAll(os.Args[1], os.Args[2], os.Args[3:]); err != nil {
		log.Fatal(err)
	}
}

func packAll(version, dir string, programs []string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil { //nolint:gosec // the caller's own folder
		return err
	}
	var sums []byte
	for _, built := range programs {
		extension := filepath.Ext(built)
		program, system, _ := strings.Cut(strings.TrimSuffix(filepath.Base(built), extension), "-")
		members := []member{{program + extension, built, 0o755}, {"README.md", "README.md", 0o644}}
		if program == "orreryd" {
			members = append(members, besideServer(system, programs)...)
		}
		top := program + "-" + version + "-" + system
		name, write := top+".tar.gz", writeTar
		if extension == ".exe" {
			name, write = top+".zip", writeZip
		}
		file, err := os.Create(filepath.Join(dir, name)) //nolint:gosec // the caller's own folder
		if err != nil {
			return err
		}
		hash := sha256.New()
		if err := errors.Join(write(io.MultiWriter(file, hash), top, members), file.Close()); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", hash.Sum(nil), name)
	}
	return os.WriteFile(filepath.Join(dir, "SHA256SUMS"), sums, 0o644) //nolint:gosec // the caller's own folder
}

// besideServer is the clients that a server offers for download, with its own system's as plain "orrery", and what an operator needs.
func besideServer(system string, programs []string) (members []member) {
	for _, built := range programs {
		if name := filepath.Base(built); name == "orrery-"+system {
			members = append(members, member{"orrery", built, 0o755})
		} else if strings.HasPrefix(name, "orrery-") {
			members = append(members, member{name, built, 0o755})
		}
	}
	for _, pattern := range []string{"CHANGELOG.md", "docs/*.md", "deploy/orrery.service", "deploy/nginx.conf", "deploy/alerts.yml", "deploy/dashboard.json"} {
		names, _ := fs.Glob(os.DirFS("."), pattern) // the patterns are sound
		for _, name := range names {
			members = append(members, member{name, name, 0o644})
		}
	}
	return members
}

func writeTar(out io.Writer, top string, members []member) error {
	compressed := gzip.NewWriter(out)
	archive := tar.NewWriter(compressed)
	err := copyAll(members, func(m member, size int) (io.Writer, error) {
		return archive, archive.WriteHeader(&tar.Header{Name: path.Join(top, m.name), Mode: int64(m.mode), Size: int64(size), ModTime: fixedTime})
	})
	return errors.Join(err, archive.Close(), compressed.Close())
}

func writeZip(out io.Writer, top string, members []member) error {
	archive := zip.NewWriter(out)
	err := copyAll(members, func(m member, _ int) (io.Writer, error) {
		header := &zip.FileHeader{Name: path.Join(top, m.name), Method: zip.Deflate, Modified: fixedTime}
		header.SetMode(m.mode)
		return archive.CreateHeader(header)
	})
	return errors.Join(err, archive.Close())
}

func copyAll(members []member, begin func(m member, size int) (io.Writer, error)) error {
	for _, m := range members {
		content, err := os.ReadFile(m.source)
		if err != nil {
			return err
		}
		w, err := begin(m, len(content))
		if err != nil {
			return err
		}
		if _, err := w.Write(content); err != nil {
			return err
		}
	}
	return nil
}
