package source

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"orrery.internal/orrery/internal/lfs"
)

const lfsMediaType = "application/vnd.git-lfs+json"

// lfsAction is an address with the headers that open it.
type lfsAction struct {
	Href   string            `json:"href"`
	Header map[string]string `json:"header"`
}

func (a lfsAction) request(destination route) request {
	header := http.Header{}
	for name, value := range a.Header {
		header.Set(name, value)
	}
	return request{destination: destination, url: a.Href, header: header}
}

func (o *outside) LFS(pointer lfs.Pointer) (io.ReadCloser, error) {
	file, err := o.lfsFile(pointer)
	if err != nil {
		return nil, fmt.Errorf("cannot fetch its Git LFS content: %w", err)
	}
	return file, nil
}

func (o *outside) lfsFile(pointer lfs.Pointer) (*os.File, error) {
	s := o.repo.session
	bound := s.options.Limits.FileSize
	if err := bound.Check(pointer.Size); err != nil {
		return nil, err
	}
	return s.download(o.ctx, sha256Checksum(pointer.SHA256), bound, func(ctx context.Context) (io.ReadCloser, error) {
		if o.repo.route.isLocal() {
			return openLocalLFS(o.repo.route.url.Path, pointer.SHA256)
		}
		server, destination, err := o.lfsServer(ctx)
		if err != nil {
			return nil, err
		}
		action, err := s.locateLFS(ctx, server.request(destination), pointer)
		if err != nil {
			return nil, err
		}
		return s.get(ctx, action.request(destination))
	})
}

func openLocalLFS(repository, oid string) (io.ReadCloser, error) {
	for _, gitDir := range []string{".git", "."} {
		if file, err := os.Open(filepath.Join(repository, gitDir, "lfs", "objects", oid[:2], oid[2:4], oid)); err == nil {
			return file, nil
		}
	}
	return nil, errors.New("the repository's folder does not hold it")
}

func (o *outside) readLFSURL() (string, error) {
	config, err := o.readConfig(".lfsconfig")
	if err != nil {
		return "", err
	}
	return cmp.Or(config.Section("lfs").Option("url"), config.Section("remote").Subsection("origin").Option("lfsurl")), nil
}

// lfsServer finds the server as git-lfs does: by .lfsconfig, by asking over SSH, or beside the repository.
func (o *outside) lfsServer(ctx context.Context) (server lfsAction, destination route, err error) {
	s := o.repo.session
	configured, err := o.lfsURL()
	if err != nil {
		return server, destination, err
	}
	destination = o.repo.route
	if configured != "" {
		_, destination, err = s.named(configured)
		return lfsAction{Href: destination.text}, destination, err
	}
	if destination.url.Scheme == "ssh" {
		opened, err := s.runOverSSH(ctx, destination, "git-lfs-authenticate "+shellQuote(destination.url.Path)+" download")
		if err != nil {
			return server, destination, err
		}
		err = json.NewDecoder(s.options.Limits.ManifestSize.Reader(opened)).Decode(&server)
		return server, destination, withComplaint(err, opened.end())
	}
	base := strings.TrimSuffix(destination.text, "/")
	if !strings.Contains(base, "/_git/") { // Azure DevOps knows no ".git"
		base = strings.TrimSuffix(base, ".git") + ".git"
	}
	return lfsAction{Href: base + "/info/lfs"}, destination, nil
}

func (s *Session) locateLFS(ctx context.Context, batch request, pointer lfs.Pointer) (action lfsAction, err error) {
	batch.url = strings.TrimSuffix(batch.url, "/") + "/objects/batch"
	batch.header.Set("Accept", lfsMediaType)
	batch.header.Set("Content-Type", lfsMediaType)
	if batch.body, err = json.Marshal(struct {
		Operation string        `json:"operation"`
		Objects   []lfs.Pointer `json:"objects"`
	}{"download", []lfs.Pointer{pointer}}); err != nil {
		return action, err
	}
	var answer struct {
		Objects []struct {
			Actions struct{ Download lfsAction }
			Error   struct{ Message string }
		}
	}
	if err := s.getJSON(ctx, batch, s.options.Limits.ManifestSize, &answer); err != nil {
		return action, err
	}
	if len(answer.Objects) != 1 {
		return action, errors.New("the LFS server did not answer for it")
	}
	if action = answer.Objects[0].Actions.Download; action.Href == "" {
		return action, fmt.Errorf("the LFS server does not have it: %.200s", answer.Objects[0].Error.Message)
	}
	return action, nil
}
