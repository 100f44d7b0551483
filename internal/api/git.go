package api

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"

	"orrery.internal/orrery/internal/catalog"
	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/gitview"
)

const (
	// maxGitRequest lets a partial clone ask for about 150,000 files at once.
	maxGitRequest = 8 << 20
	// A request is held in memory, and a few bytes of gzip make a large one, so those that inflate past this size take turns.
	largeGitRequest, largeGitRequestsAtOnce = 64 << 10, 4
)

func (a *api) addGitRoutes() {
	for _, repository := range []string{"/m/{marketplace}", "/m/{marketplace}/{plugin}"} {
		a.router.Get(repository+"/info/refs", a.forGit(a.gitAdvertisement))
		a.router.Post(repository+"/git-upload-pack", a.forGit(a.gitUploadPack))
		a.router.Post(repository+"/git-receive-pack", a.forGit(refusePush))
	}
}

// view finds what a route names, with or without ".git".
func (a *api) view(w http.ResponseWriter, r *http.Request) (*catalog.View, error) {
	caller, err := a.identify(w, r)
	if err != nil {
		return nil, err
	}
	return a.Catalog.View(r.Context(), caller, strings.TrimSuffix(param(r, "marketplace"), ".git"), strings.TrimSuffix(param(r, "plugin"), ".git"))
}

type viewHandler func(http.ResponseWriter, *http.Request, *catalog.View) error

// forGit words errors as plain text, the only kind that git shows to its user.
func (a *api) forGit(h viewHandler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header()["Cache-Control"] = revalidate
		view, err := a.view(w, r)
		if err == nil {
			err = h(w, r, view)
		}
		if err != nil {
			problem := a.problem(r.Context(), err)
			addAdvice(w.Header(), problem)
			http.Error(w, problem.Detail, problem.Status)
		}
	}
}

func refusePush(http.ResponseWriter, *http.Request, *catalog.View) error {
	return fault.Forbidden.Errorf("This repository is a read-only view of signed releases. " +
		"To publish a change, run `orrery publish`, or push it to the source that the marketplace mirrors.")
}

func (a *api) gitAdvertisement(w http.ResponseWriter, r *http.Request, view *catalog.View) error {
	switch r.URL.Query().Get("service") {
	case "git-upload-pack":
		answer, err := a.askGit(r, view, nil)
		return sendGitAnswer(w, "advertisement", answer, err)
	case "git-receive-pack":
		return refusePush(w, r, view)
	}
	return fault.Forbidden.Errorf("only git's smart HTTP protocol is served here")
}

func (a *api) gitUploadPack(w http.ResponseWriter, r *http.Request, view *catalog.View) error {
	answer, err := a.passBodyToGit(w, r, view)
	return sendGitAnswer(w, "result", answer, err)
}

func (a *api) passBodyToGit(w http.ResponseWriter, r *http.Request, view *catalog.View) (*os.File, error) {
	// All of it is received first, so that a slow sender holds no turn.
	sent, err := io.ReadAll(http.MaxBytesReader(w, patient(w, r.Body), maxGitRequest))
	if err != nil {
		return nil, unreadableGitRequest(err)
	}
	if !strings.HasSuffix(r.Header.Get("Content-Encoding"), "gzip") {
		return a.askGit(r, view, sent)
	}
	inflated, err := gzip.NewReader(bytes.NewReader(sent))
	if err != nil {
		return nil, fault.Invalid.Errorf("the request is not gzip, though it says so")
	}
	content := http.MaxBytesReader(w, inflated, maxGitRequest)
	body, err := io.ReadAll(io.LimitReader(content, largeGitRequest))
	if err == nil && len(body) == largeGitRequest {
		if err := a.largeGitRequests.Acquire(r.Context(), 1); err != nil {
			return nil, err
		}
		defer a.largeGitRequests.Release(1)
		body, err = io.ReadAll(io.MultiReader(bytes.NewReader(body), content))
	}
	if err != nil {
		return nil, unreadableGitRequest(err)
	}
	return a.askGit(r, view, body)
}

func unreadableGitRequest(err error) error {
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return fault.TooLarge.Errorf("a git request may have at most %d MiB", maxGitRequest>>20)
	}
	return fault.Invalid.Errorf("the request is unreadable: %v", err)
}

func (a *api) askGit(r *http.Request, view *catalog.View, body []byte) (*os.File, error) {
	request := gitview.Request{Protocol: r.Header.Get("Git-Protocol"), Body: body}
	answer, err := a.Git.Answer(r.Context(), view, request)
	if err == nil {
		if release := a.Git.Fetched(r.Context(), view, request, answer); release != nil {
			view.Count(release)
		}
	}
	return answer, err
}

func sendGitAnswer(w http.ResponseWriter, kind string, answer *os.File, err error) error {
	w.Header().Set("Content-Type", "application/x-git-upload-pack-"+kind)
	if refusal, ok := errors.AsType[*gitview.RefusalError](err); ok {
		_, _ = w.Write(refusal.Answer) // no one is left to tell
		return nil
	}
	if err != nil {
		return err
	}
	return sendFile(w, answer)
}

// sendFile closes the file. Knowing its length lets the kernel send it.
func sendFile(w http.ResponseWriter, file *os.File) error {
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	w.Header().Set("Content-Length", strconv.FormatInt(info.Size(), 10))
	_, _ = io.CopyN(w, file, info.Size()) // no one is left to tell
	return nil
}
