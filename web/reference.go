package web

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/a-h/templ"
	"github.com/danielgtaylor/huma/v2"
)

func showReference(v *visit) error {
	drawn, err := v.fragments.get(v.ctx(), "reference", func() (templ.Component, error) {
		document := v.Document()
		return reference(v.Site, groupsOf(document), document.Components.Schemas.Map()), nil
	})
	if err != nil {
		return err
	}
	return v.show(referencePage(v, drawn))
}

// callGroup is the calls about one kind of thing.
type callGroup struct {
	name  string
	calls []*huma.Operation
}

// groupNames has the title for the last of these words in a call's path.
var groupNames = map[string]string{
	"search": "Search", "exposure": "Search", "marketplaces": "Marketplaces", "hosted": "Marketplaces", "syncs": "Marketplaces",
	"plugins": "Plugins", "releases": "Plugins", "queue": "Review", "decisions": "Review", "policy": "Review", "picks": "Review",
	"publishers": "Publishing", "job-token": "Publishing", "owners": "Publishing", "receivers": "Notices", "audit": "Access",
	"me": "Access", "logins": "Access", "links": "Access", "accounts": "Access", "members": "Access", "tokens": "Access",
}

var groupOrder = []string{"Search", "Plugins", "Marketplaces", "Review", "Publishing", "Notices", "Access", "Other"}

func groupsOf(document *huma.OpenAPI) (groups []callGroup) {
	calls := map[string][]*huma.Operation{}
	for _, address := range slices.Sorted(maps.Keys(document.Paths)) {
		name, item := "Other", document.Paths[address]
		for step := range strings.SplitSeq(address, "/") {
			name = cmp.Or(groupNames[step], name)
		}
		for _, call := range []*huma.Operation{item.Get, item.Post, item.Put, item.Patch, item.Delete} {
			if call != nil {
				calls[name] = append(calls[name], call)
			}
		}
	}
	for _, name := range groupOrder {
		if calls[name] != nil {
			groups = append(groups, callGroup{name, calls[name]})
		}
	}
	return groups
}

var methodTones = map[string]string{http.MethodGet: "tag good", http.MethodDelete: "tag bad"}

func methodTone(method string) string { return cmp.Or(methodTones[method], "tag warn") }

// answerOf is a call's successful response.
func answerOf(call *huma.Operation) (status string, response *huma.Response) {
	status = slices.Min(slices.Collect(maps.Keys(call.Responses)))
	return status, call.Responses[status]
}

func schemaName(s *huma.Schema) string { return path.Base(s.Ref) }

// boundsOf words what a value may be.
func boundsOf(s *huma.Schema) string {
	var bounds []string
	if len(s.Enum) > 0 {
		bounds = append(bounds, "One of "+strings.ReplaceAll(strings.Trim(fmt.Sprint(s.Enum), "[]"), " ", ", ")+".")
	}
	if s.Minimum != nil {
		bounds = append(bounds, "At least "+number(int64(*s.Minimum))+".")
	}
	if s.Maximum != nil {
		bounds = append(bounds, "At most "+number(int64(*s.Maximum))+".")
	}
	if s.MaxLength != nil {
		bounds = append(bounds, "At most "+count(*s.MaxLength, "character")+".")
	}
	if s.Default != nil {
		bounds = append(bounds, fmt.Sprint("By default, ", s.Default, "."))
	}
	return strings.Join(bounds, " ")
}
