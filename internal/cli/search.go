package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"orrery.internal/orrery/client"
	"orrery.internal/orrery/internal/cardview"
	"orrery.internal/orrery/internal/display"
	"orrery.internal/orrery/internal/ident"
	"orrery.internal/orrery/internal/wire"
)

type searchCommand struct {
	Words       []string    `arg:"" optional:"" help:"Words, or a sentence that says what you need."`
	Category    string      `help:"Only this category."`
	Marketplace string      `complete:"marketplace" help:"Only this marketplace."`
	Version     string      `placeholder:"RANGE" help:"Only plugins with a release in this range. Needs a registry."`
	Kind        string      `help:"Only plugins with a hook, mcp, skill, command, agent, channel or lsp. Needs a registry."`
	Agent       string      `help:"Only plugins that this agent can load. Needs a registry."`
	NoCode      bool        `help:"Only plugins that have no powers. Needs a registry."`
	Sort        *wire.Order `enum:"relevance,name,new,downloads" help:"By relevance (the default), name, new or downloads. Needs a registry."`
	Count       int         `short:"n" default:"20" help:"How many results to show."`
	Offset      int         `help:"How many results to skip."`
	Local       bool        `help:"Search only the added marketplaces, without the network."`
}

func (searchCommand) Help() string {
	return "Searches your registry, if you have one, and the added marketplaces.\n\n" +
		examples("search something for terraform reviews", "search --category security --kind hook")
}

func (c *searchCommand) needsRegistry() bool {
	return c.Version != "" || c.Kind != "" || c.Agent != "" || c.NoCode || c.Sort != nil
}

func (c *searchCommand) Run(ctx context.Context, a *app) error {
	useRegistry := a.registryURL != "" && !c.Local
	if c.Count < 1 || c.Offset < 0 {
		return usageError("--count must be at least 1, and --offset at least 0")
	}
	if c.needsRegistry() && !useRegistry {
		return usageError("--version, --kind, --agent, --no-code and --sort are answered by a registry; run `orrery login URL`, or set ORRERY_URL")
	}
	added, err := a.client.Marketplaces(ctx)
	if err != nil {
		return err
	}
	if len(added) == 0 && !useRegistry {
		return errors.New("there is nothing to search; run `orrery login URL` or `orrery marketplace add`, or set ORRERY_URL to a registry")
	}
	page := &wire.SearchPage{Results: []wire.SearchResult{}}
	only := slices.IndexFunc(added, func(m client.Marketplace) bool { return strings.EqualFold(m.Name, c.Marketplace) })
	local := added
	if useRegistry && (only < 0 || a.nameInRegistry(added[only]) != "") {
		answer, err := c.askRegistry(ctx, a, added, only)
		switch {
		case err == nil:
			page = answer
			local = slices.DeleteFunc(slices.Clone(added), func(m client.Marketplace) bool {
				return a.nameInRegistry(m) != "" || c.needsRegistry() || c.Marketplace != ""
			})
		case len(added) == 0 || c.needsRegistry():
			return err
		default:
			a.warn("%v. Searching the local copies only.", err)
		}
	}
	if len(local) > 0 {
		if err := c.addLocal(ctx, a, page, local); err != nil {
			return err
		}
	}
	return report(a, page, func() { c.show(a, page) })
}

// nameInRegistry is an added marketplace's name in the user's registry, or empty if it is from elsewhere.
func (a *app) nameInRegistry(m client.Marketplace) string {
	prefix := strings.ToLower(strings.TrimRight(a.registryURL, "/")) + "/m/"
	if m.Source.Kind != client.SourceRegistry || !strings.HasPrefix(strings.ToLower(m.Source.Location), prefix) {
		return ""
	}
	return m.Source.Location[len(prefix):]
}

// askRegistry speaks of marketplaces by the names they have here, which are the ones that install takes.
func (c *searchCommand) askRegistry(ctx context.Context, a *app, added []client.Marketplace, only int) (*wire.SearchPage, error) {
	api, err := a.registry()
	if err != nil {
		return nil, err
	}
	query := wire.SearchQuery{
		Words: strings.Join(c.Words, " "), Category: c.Category, Marketplace: c.Marketplace,
		Version: c.Version, Kind: c.Kind, Agent: c.Agent, NoCode: c.NoCode, Sort: valueOf(c.Sort), Limit: c.Count, Offset: c.Offset,
	}
	if only >= 0 {
		query.Marketplace = a.nameInRegistry(added[only])
	}
	page, err := api.Search(ctx, query)
	if err != nil {
		return nil, err
	}
	for i, result := range page.Results {
		if at := slices.IndexFunc(added, func(m client.Marketplace) bool { return a.nameInRegistry(m) == result.Marketplace }); at >= 0 {
			page.Results[i].Marketplace = added[at].Name
		}
	}
	return page, nil
}

// addLocal pages the matches in some added marketplaces, as if they came after the registry's.
func (c *searchCommand) addLocal(ctx context.Context, a *app, page *wire.SearchPage, local []client.Marketplace) error {
	offers, err := a.client.Search(ctx, client.Query{Words: strings.Join(c.Words, " "), Category: c.Category, Marketplace: c.Marketplace})
	if err != nil {
		return err
	}
	for _, offer := range offers {
		if !slices.ContainsFunc(local, func(m client.Marketplace) bool { return m.Name == offer.Marketplace }) {
			continue
		}
		if page.Total++; page.Total > c.Offset && len(page.Results) < c.Count {
			page.Results = append(page.Results, wire.SearchResult{
				Marketplace: offer.Marketplace, Name: offer.Name, Version: offer.Version, Deprecated: offer.Deprecated != "",
				Listing: wire.Listing{Description: offer.Description, Category: offer.Category, Keywords: offer.Keywords},
			})
		}
		page.Facets.Categories = countIn(page.Facets.Categories, offer.Category)
		page.Facets.Marketplaces = countIn(page.Facets.Marketplaces, offer.Marketplace)
	}
	slices.SortStableFunc(page.Facets.Categories, func(a, b wire.Facet) int { return b.Count - a.Count })
	return nil
}

func countIn(facets []wire.Facet, value string) []wire.Facet {
	if at := slices.IndexFunc(facets, func(f wire.Facet) bool { return ident.Slug(f.Value) == ident.Slug(value) }); at >= 0 {
		facets[at].Count++
	} else if value != "" {
		facets = append(facets, wire.Facet{Value: value, Count: 1})
	}
	return facets
}

func (c *searchCommand) show(a *app, page *wire.SearchPage) {
	if page.Total == 0 {
		a.hint("No plugin matches. Try fewer words, or `orrery search` alone to browse.")
		return
	}
	for _, result := range page.Results {
		traits := []string{result.Version, result.Category}
		if result.Deprecated {
			traits = slices.Insert(traits, 0, "deprecated")
		}
		for _, kind := range result.Kinds {
			traits = append(traits, string(kind))
		}
		traits = slices.DeleteFunc(traits, func(trait string) bool { return trait == "" })
		a.out.Prose([]display.Span{display.Bold.Of(result.Name), display.Dim.Of("@" + result.Marketplace + "  ")},
			display.Dim.Of(strings.Join(traits, a.out.Symbol(" · ", ", "))), 1)
		if result.Description != "" {
			a.out.Prose([]display.Span{display.Plain.Of("  ")}, display.Plain.Of(result.Description), 2)
		}
	}
	a.out.Line()
	if shown := c.Offset + len(page.Results); shown < page.Total {
		a.hint("%d of %s; --offset %d shows the next.", len(page.Results), display.Count(page.Total, "plugin"), shown)
	} else {
		a.hint("%s. `orrery show NAME` shows a card.", display.Count(page.Total, "plugin"))
	}
	if categories := page.Facets.Categories; len(categories) > 1 {
		phrases := make([]string, len(categories))
		for i, facet := range categories {
			phrases[i] = fmt.Sprintf("%s (%d)", facet.Value, facet.Count)
		}
		a.out.Prose([]display.Span{display.Dim.Of("Categories: ")}, display.Dim.Of(strings.Join(phrases, ", ")), 4)
	}
}

type showCommand struct {
	Plugin  string `arg:"" complete:"any" help:"PLUGIN, PLUGIN@MARKETPLACE, or a link. A bare name means the installed plugin, if there is one."`
	Version string `help:"An exact version or a range."`
}

func (showCommand) Help() string {
	return examples("show terraform-review", "show terraform-review@tools --version 1.2.0", "show ./my-plugin")
}

func (c *showCommand) Run(ctx context.Context, a *app) error {
	review, err := a.client.Show(ctx, c.Plugin, c.Version)
	if errors.Is(err, client.ErrNotFound) && a.registryURL != "" {
		link, findErr := a.findInRegistry(ctx, c.Plugin)
		if err = cmp.Or(findErr, err); link != "" {
			review, err = a.client.Show(ctx, link, c.Version)
		}
	}
	if err != nil {
		return err
	}
	provenance := a.publishedFrom(ctx, review)
	return report(a, struct {
		*client.Review
		Provenance *wire.Provenance `json:"provenance,omitempty"`
	}{review, provenance}, func() {
		cardview.Review(a.out, review)
		if provenance != nil {
			a.out.Line()
			a.out.Table(provenanceFacts(*provenance))
		}
	})
}

// findInRegistry turns PLUGIN or PLUGIN@MARKETPLACE into a link in the user's registry. It is empty if nothing has that name.
func (a *app) findInRegistry(ctx context.Context, target string) (string, error) {
	api, err := a.registry()
	if err != nil {
		return "", err
	}
	name, marketplace, _ := strings.Cut(strings.TrimSpace(target), "@")
	page, err := api.Search(ctx, wire.SearchQuery{Words: name, Marketplace: marketplace, Limit: 100})
	if err != nil {
		return "", err
	}
	var link string
	var found []string
	for _, result := range page.Results {
		if strings.EqualFold(result.Name, name) {
			link = api.URL() + "/m/" + url.PathEscape(result.Marketplace) + "/" + url.PathEscape(result.Name)
			found = append(found, result.Name+"@"+result.Marketplace)
		}
	}
	if len(found) > 1 {
		return "", fmt.Errorf("%s is %w; choose %s", name, client.ErrAmbiguous, strings.Join(found, " or "))
	}
	return link, nil
}
