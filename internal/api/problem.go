package api

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"orrery.internal/orrery/internal/fault"
)

var statuses = map[fault.Kind]int{
	fault.Invalid:         http.StatusUnprocessableEntity,
	fault.Unauthenticated: http.StatusUnauthorized,
	fault.Forbidden:       http.StatusForbidden,
	fault.NotFound:        http.StatusNotFound,
	fault.Gone:            http.StatusGone,
	fault.TooLarge:        http.StatusRequestEntityTooLarge,
	fault.TooMany:         http.StatusTooManyRequests,
	fault.Unavailable:     http.StatusServiceUnavailable,
	fault.Conflict:        http.StatusConflict,
}

func newProblem(status int, detail string) *huma.ErrorModel {
	return &huma.ErrorModel{Status: status, Title: http.StatusText(status), Detail: detail}
}

// problem is the one place where an error becomes a status. What is not the caller's fault is only logged.
func (a *api) problem(ctx context.Context, err error) *huma.ErrorModel {
	if known, ok := errors.AsType[*fault.Error](err); ok {
		if known.Kind == fault.Unauthenticated {
			return newProblem(statuses[known.Kind], known.Message+"; to log in, run: orrery login "+a.PublicURL.String())
		}
		return newProblem(statuses[known.Kind], known.Message)
	}
	if ctx.Err() != nil {
		return newProblem(http.StatusRequestTimeout, "the request was given up")
	}
	id := requestID(ctx)
	if a.IsOutage(err) {
		a.Log.Warn("request failed", "id", id, "error", err)
		return newProblem(http.StatusServiceUnavailable, "the registry's database does not answer; try again shortly")
	}
	a.Log.Error("request failed", "id", id, "error", err)
	return failure(id)
}

func failure(requestID string) *huma.ErrorModel {
	return newProblem(http.StatusInternalServerError, "the registry failed; its log says why, under the id "+requestID)
}

func sendProblem(w http.ResponseWriter, problem *huma.ErrorModel) {
	addAdvice(w.Header(), problem)
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(problem.Status)
	_ = json.NewEncoder(w).Encode(problem) // no one is left to tell
}

// addAdvice says in headers what a client can do about a problem.
func addAdvice(header http.Header, problem *huma.ErrorModel) {
	switch problem.Status {
	case http.StatusUnauthorized:
		header.Set("WWW-Authenticate", `Basic realm="Orrery"`) // git sends a token only after this
	case http.StatusTooManyRequests:
		header.Set("Retry-After", "60")
	case http.StatusServiceUnavailable:
		header.Set("Retry-After", "5")
	}
}
