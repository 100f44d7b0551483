package api

import (
	"bytes"
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"

	"orrery.internal/orrery/internal/auth"
)

// operations registers typed calls, from which huma makes both the routes and the OpenAPI document.
type operations struct {
	*api
	huma huma.API
	// isOpen marks calls that carry their own proof, and so need no token.
	isOpen bool
}

func (o operations) open() operations {
	o.isOpen = true
	return o
}

type callerKey struct{}

func (a *api) newOperations() operations {
	config := huma.DefaultConfig("Orrery", "1")
	// huma's own page loads scripts from elsewhere, and its "$schema" links trust the Host header.
	config.OpenAPIPath, config.DocsPath, config.SchemasPath, config.CreateHooks = openAPIPath, "", "", nil
	config.Servers = []*huma.Server{{URL: a.PublicURL.String()}}
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"token": {}}, {}}
	a.document = config.OpenAPI
	return operations{api: a, huma: humachi.New(a.router, config)}
}

// authenticate comes before the body is read, so a stranger's is never parsed.
func (o operations) authenticate(ctx huma.Context, next func(huma.Context)) {
	r, w := humachi.Unwrap(ctx)
	if o.isOpen { // an expired token must not stand in the way of getting a new one
		r.Header.Del("Authorization")
	}
	caller, err := o.identify(w, r)
	if err == nil && caller.IsAnonymous() && r.Method != http.MethodGet && !o.isOpen {
		err = auth.ErrNoToken
	}
	if err != nil {
		sendProblem(w, o.problem(r.Context(), err))
		return
	}
	w.Header()["Cache-Control"] = revalidate
	answer := &wholeAnswer{humaContext: huma.WithValue(ctx, callerKey{}, caller), body: bodies.Get().(*bytes.Buffer)}
	next(answer)
	answer.send(w, r)
}

func register[In, Out any](o operations, operation huma.Operation, call func(context.Context, *auth.Caller, *In) (*Out, error)) {
	operation.Path, operation.Middlewares = apiPrefix+operation.Path, huma.Middlewares{o.authenticate}
	huma.Register(o.huma, operation, func(ctx context.Context, in *In) (*Out, error) {
		out, err := call(ctx, ctx.Value(callerKey{}).(*auth.Caller), in)
		if err != nil {
			problem, header := o.problem(ctx, err), http.Header{}
			addAdvice(header, problem)
			return nil, huma.ErrorWithHeaders(problem, header)
		}
		return out, nil
	})
}

func add[In, Answer any](o operations, method, path, id, summary string, call func(context.Context, *auth.Caller, *In) (*Answer, error)) {
	operation := huma.Operation{Method: method, Path: path, OperationID: id, Summary: summary}
	register(o, operation, func(ctx context.Context, caller *auth.Caller, in *In) (*withBody[*Answer], error) {
		answer, err := call(ctx, caller, in)
		return &withBody[*Answer]{answer}, err
	})
}

func addDelete[In any](o operations, path, id, summary string, call func(context.Context, *auth.Caller, *In) error) {
	operation := huma.Operation{Method: http.MethodDelete, Path: path, OperationID: id, Summary: summary}
	register(o, operation, func(ctx context.Context, caller *auth.Caller, in *In) (*none, error) {
		return nil, call(ctx, caller, in)
	})
}
