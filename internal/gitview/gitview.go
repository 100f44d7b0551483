// Package gitview serves each marketplace, and each plugin, as a read-only git repository.
//
// A repository is built in the cache from the stored revisions, by git fast-import, so its commit ids are
// the same on every replica. git upload-pack answers, once for each distinct request. A repository holds
// only its own objects, so nothing else can be fetched by id.
package gitview

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/sync/semaphore"

	"orrery.internal/orrery/internal/catalog"
	"orrery.internal/orrery/internal/cores"
	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/viewcache"
)

// Server answers git's requests.
type Server struct {
	cache *viewcache.Cache
	// processes bounds how many gits run at once.
	processes *semaphore.Weighted
	runs      *prometheus.CounterVec
}

// New makes a Server.
func New(cache *viewcache.Cache, metrics prometheus.Registerer) *Server {
	return &Server{cache, semaphore.NewWeighted(int64(4 * cores.Shared.Count())), promauto.With(metrics).NewCounterVec(prometheus.CounterOpts{
		Name: "orrery_git_runs_total", Help: "Times that git was run because the cache had no answer, by what for.",
	}, []string{"purpose"})}
}

// Request is one exchange of git's smart HTTP protocol.
type Request struct {
	// Protocol is the Git-Protocol header.
	Protocol string
	// Body is nil when the client asks for the advertisement.
	Body []byte
}

func (r Request) version2() bool { return slices.Contains(strings.Split(r.Protocol, ":"), "version=2") }

// RefusalError is git's own word to a client, such as that it has no such object. Send it as the answer.
type RefusalError struct{ Answer []byte }

func (e *RefusalError) Error() string { return string(e.Answer[4:]) }

var errStale = errors.New("the repository must be brought up to date")

// repositoryOf names a view's repository in the cache. A purge or a cut changes its history, and so starts another.
func repositoryOf(view *catalog.View) string {
	if view.Plugin == nil {
		return fmt.Sprint("git ", view.ID, " after ", view.Purges)
	}
	return fmt.Sprint("git ", view.ID, " after ", view.Purges, " of ", view.Plugin.ID)
}

// Answer returns the body of the response.
func (s *Server) Answer(ctx context.Context, view *catalog.View, request Request) (file *os.File, err error) {
	repository, stamp := repositoryOf(view), fmt.Sprint(view.Revision)
	if view.Plugin != nil { // its tags change without a revision
		stamp = fmt.Sprint(stamp, " ", view.Generation)
	}
	key := fmt.Sprint(repository, " at ", stamp, " ", request.version2(), request.Body == nil, sha256.Sum256(request.Body))
	// A repository that is deleted from under git fails it, and is then built again.
	for attempts := 0; attempts == 0 || attempts < 3 && errors.Is(err, errStale); attempts++ {
		file, err = s.cache.File(ctx, key, func(w io.Writer) error {
			current := false
			err := s.cache.Read(ctx, repository, func(dir string) error {
				if current = readState(dir).Stamp == stamp; !current {
					return nil
				}
				return s.uploadPack(ctx, dir, request, w)
			})
			if err != nil || current {
				return err
			}
			return s.cache.Write(ctx, repository, func(dir string) error {
				// The build outlives a caller who gives up, or one that takes longer than any client waits would never end.
				if err := s.update(context.WithoutCancel(ctx), dir, view, stamp); err != nil {
					return err
				}
				return s.uploadPack(ctx, dir, request, w)
			})
		})
	}
	return file, err
}

func (s *Server) uploadPack(ctx context.Context, dir string, request Request, w io.Writer) error {
	run, purpose := command{dir: dir, args: []string{"upload-pack", "--stateless-rpc"}, input: bytes.NewReader(request.Body)}, "negotiate"
	if request.version2() {
		run.env = []string{"GIT_PROTOCOL=version=2"}
	}
	if request.Body == nil {
		if run.args = append(run.args, "--advertise-refs"); !request.version2() {
			_, _ = io.WriteString(w, "001e# service=git-upload-pack\n0000") // w remembers a failure
		}
	} else if bytes.Contains(request.Body, []byte("want ")) {
		purpose = "pack"
	}
	start := &head{}
	run.args, run.output = append(run.args, "."), io.MultiWriter(w, start)
	err := s.run(ctx, purpose, run)
	failed, isGits := errors.AsType[*gitError](err)
	switch {
	case ctx.Err() != nil || err != nil && !isGits:
		return err
	case readState(dir).Stamp == "": // git answers gladly from a repository that has just lost a ref
		return errors.Join(errStale, err)
	case err == nil:
	case len(start.text) > 8 && string(start.text[4:8]) == "ERR ":
		return &RefusalError{start.text}
	// upload-pack hands the real work to pack-objects. If it stopped before that, the request is at fault.
	case request.Body != nil && !strings.Contains(failed.said, "pack-objects"):
		return fault.Invalid.Errorf("git cannot use the request: %.200s", failed.said)
	}
	return err
}
