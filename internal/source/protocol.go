package source

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"

	"orrery.internal/orrery/internal/gitpack"
)

// go-git supplies the messages. Its transports are not used: they are global, dial past any guard,
// cannot be cancelled over SSH, and give up the thin packs and multi_ack that are needed here.

const (
	refsPath = "/info/refs?service=git-upload-pack"
	// maxAdvertisement holds about half a million refs.
	maxAdvertisement = 32 << 20
	// Lists larger than smallAdvertisement are read one at a time, since each takes three times its size in memory.
	smallAdvertisement = 1 << 20
	// maxNegotiation holds a line for each of 80,000 commits. All of it is kept in memory.
	maxNegotiation = 4 << 20
	maxHaves       = 8
)

var errNotGit = errors.New("it is not a git repository: the host did not answer in git's smart protocol")

// advertise asks for the refs.
func (r *Repo) advertise(ctx context.Context) (*packp.AdvRefs, error) {
	if r.route.isHTTP() {
		return r.advertiseOverHTTP(ctx)
	}
	opened, err := r.session.openStream(ctx, r.route)
	if err != nil {
		return nil, err
	}
	advertised, err := r.decodeRefs(opened)
	_ = pktline.NewEncoder(opened).Flush() // a polite goodbye
	return advertised, withComplaint(err, opened.end())
}

func withComplaint(err error, said string) error {
	if err != nil && said != "" {
		return fmt.Errorf("%w (%s)", err, said)
	}
	return err
}

func (r *Repo) advertiseOverHTTP(ctx context.Context) (*packp.AdvRefs, error) {
	if r.route.url.RawQuery != "" {
		return nil, errors.New("a git URL has no query")
	}
	get := func() (*http.Response, error) {
		return r.session.send(ctx, request{destination: r.route, url: strings.TrimSuffix(r.route.text, "/") + refsPath})
	}
	response, err := get()
	if denied, ok := errors.AsType[*StatusError](err); ok && denied.Status == http.StatusUnauthorized && r.session.options.AskCredential != nil {
		if r.route.login = r.session.options.AskCredential(ctx, r.route.url); r.route.login != nil {
			response, err = get()
		}
	}
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var found bool
	if r.endpoint, found = strings.CutSuffix(response.Request.URL.String(), refsPath); !found {
		return nil, errNotGit // redirected to a sign-in page, most often
	}
	advertised, err := r.decodeRefs(response.Body)
	_, _ = io.CopyN(io.Discard, response.Body, 512) // reaching the end lets the connection be reused
	return advertised, err
}

func (r *Repo) decodeRefs(answer io.Reader) (*packp.AdvRefs, error) {
	advertised := packp.NewAdvRefs()
	queued := &queuedReader{Reader: r.session.counted(answer), free: smallAdvertisement, turn: &r.session.largeAdvertisement}
	defer queued.done()
	bounded := &io.LimitedReader{R: queued, N: maxAdvertisement}
	err := advertised.Decode(bufio.NewReader(bounded))
	_, unexpected := errors.AsType[*packp.ErrUnexpectedData](err)
	switch {
	case err == nil || errors.Is(err, packp.ErrEmptyAdvRefs):
		return advertised, nil
	case bounded.N == 0:
		return nil, fmt.Errorf("its list of branches and tags is larger than %d MiB", maxAdvertisement>>20)
	case unexpected || errors.Is(err, pktline.ErrInvalidPktLen) || errors.Is(err, packp.ErrEmptyInput):
		return nil, errNotGit
	}
	return nil, explain(err)
}

// queuedReader waits for its turn once it has given its free bytes, and keeps the turn until done.
type queuedReader struct {
	io.Reader
	free int
	turn *sync.Mutex
	held bool
}

func (q *queuedReader) Read(p []byte) (int, error) {
	if q.free <= 0 && !q.held {
		q.turn.Lock()
		q.held = true
	}
	n, err := q.Reader.Read(p)
	q.free -= n
	return n, err
}

func (q *queuedReader) done() {
	if q.held {
		q.turn.Unlock()
	}
}

// download adds the trees of commits to the store, asking only for what differs from those it has.
func (r *Repo) download(ctx context.Context, commits []plumbing.Hash) (err error) {
	var opened *stream
	advertised := r.advertised
	if !r.route.isHTTP() {
		if opened, err = r.session.openStream(ctx, r.route); err != nil {
			return err
		}
		defer func() { err = withComplaint(err, opened.end()) }()
		if advertised, err = r.decodeRefs(opened); err != nil {
			return err
		}
	}
	wanted := r.wants(advertised, commits)
	var body bytes.Buffer
	if err := errors.Join(wanted.UploadRequest.Encode(&body), wanted.UploadHaves.Encode(&body, false), pktline.NewEncoder(&body).EncodeString("done\n")); err != nil {
		return err
	}
	if opened != nil {
		if _, err := opened.Write(body.Bytes()); err != nil {
			return err
		}
		return r.receive(ctx, opened, wanted, commits)
	}
	response, err := r.session.send(ctx, request{destination: r.route, url: r.endpoint + "/git-upload-pack", body: body.Bytes(), header: http.Header{
		"Content-Type": {"application/x-git-upload-pack-request"}, "Accept": {"application/x-git-upload-pack-result"},
	}})
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if err = r.receive(ctx, response.Body, wanted, commits); err == nil {
		_, _ = io.CopyN(io.Discard, response.Body, 512)
	}
	return err
}

func (r *Repo) wants(advertised *packp.AdvRefs, commits []plumbing.Hash) *packp.UploadPackRequest {
	offered := advertised.Capabilities
	wanted := packp.NewUploadPackRequestFromCapabilities(offered)
	if offered.Supports(capability.NoProgress) {
		_ = wanted.Capabilities.Set(capability.NoProgress) // fails only for a capability that takes a value
	}
	// Over HTTP git serves any reachable commit. Otherwise it may serve only those that a ref names,
	// and a commit deeper down takes the whole history.
	anyCommit := r.route.isHTTP() || offered.Supports(capability.AllowReachableSHA1InWant)
	var needsHistory bool
	tips := tipsOf(advertised, commits)
	for _, commit := range commits {
		needsHistory = needsHistory || tips[commit].IsZero() && !anyCommit
		wanted.Wants = append(wanted.Wants, cmp.Or(tips[commit], commit))
	}
	if needsHistory {
		wanted.Wants = slices.Collect(maps.Values(advertised.References))
	} else if offered.Supports(capability.Shallow) {
		_ = wanted.Capabilities.Set(capability.Shallow)
		have := r.store.Commits()
		have = have[max(len(have)-maxHaves, 0):]
		wanted.Depth, wanted.Shallows, wanted.Haves = packp.DepthCommits(1), slices.Clone(have), slices.Clone(have)
	}
	return wanted
}

// tipsOf finds the advertised object that leads to each commit: the commit itself, or an annotated tag of it. It is zero if none does.
func tipsOf(advertised *packp.AdvRefs, commits []plumbing.Hash) map[plumbing.Hash]plumbing.Hash {
	tips := make(map[plumbing.Hash]plumbing.Hash, len(commits))
	for _, commit := range commits {
		tips[commit] = plumbing.ZeroHash
	}
	note := func(commit, tip plumbing.Hash) {
		if _, wanted := tips[commit]; wanted {
			tips[commit] = tip
		}
	}
	for name, commit := range advertised.Peeled {
		note(commit, advertised.References[name])
	}
	for _, id := range advertised.References {
		note(id, id)
	}
	if advertised.Head != nil {
		note(*advertised.Head, *advertised.Head)
	}
	return tips
}

func (r *Repo) receive(ctx context.Context, answer io.Reader, wanted *packp.UploadPackRequest, commits []plumbing.Hash) error {
	bounded := &io.LimitedReader{R: r.session.options.Limits.RepositorySize.Reader(r.session.counted(answer)), N: maxNegotiation}
	response := packp.NewUploadPackResponse(wanted)
	err := response.Decode(io.NopCloser(bounded))
	if bounded.N == 0 {
		return fmt.Errorf("the host sent %d MiB without starting a pack", maxNegotiation>>20)
	}
	bounded.N = math.MaxInt64
	if err != nil && strings.Contains(err.Error(), "not our ref") {
		return fmt.Errorf("%w: %s", gitpack.ErrNoCommit, commits[0])
	}
	if err == nil {
		var pack io.Reader = response
		if wanted.Capabilities.Supports(capability.Sideband64k) || wanted.Capabilities.Supports(capability.Sideband) {
			pack = sideband.NewDemuxer(sideband.Sideband64k, response)
		}
		err = r.store.Add(ctx, pack, commits)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the download was cut off")
	}
	return explain(err)
}
