// Package web is the website. Its pages are rendered on the server, make the same calls as the API, and work without script.
package web

import (
	"cmp"
	"net/http"
	"strings"

	"orrery.internal/orrery/internal/api"
	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/signin"
	"orrery.internal/orrery/internal/wire"
)

// Site is the website of one registry.
type Site struct {
	*api.Host
	name string
	// logo is nil unless the operator gave one.
	logo *asset
	// base is the public URL's path, which every link starts with.
	base      string
	policy    []string
	fragments *fragments
}

// New makes a site with the operator's name and logo, either of which may be empty.
func New(name, logoFile string) (*Site, error) {
	s := &Site{name: cmp.Or(strings.TrimSpace(name), "Orrery"), fragments: newFragments()}
	var err error
	if logoFile != "" {
		s.logo, err = readLogo(logoFile)
	}
	return s, err
}

// AddPages is for api.New.
//
// Below a plugin's page, /m/ belongs to tarballs, git and pip, and any word there may be a plugin's name.
// So a plugin's other pages are under /p/, and a marketplace's under /manage/.
func (s *Site) AddPages(host *api.Host) {
	s.Host, s.base = host, host.PublicURL.EscapedPath()
	s.policy = []string{"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self' " + host.PublicURL.Scheme + "://" + host.PublicURL.Host + "; frame-ancestors 'none'; base-uri 'none'"}
	s.get("/assets/{file}", s.serveAsset)
	s.HandleMissing(s.serve(func(*visit) error { return fault.NotFound.Errorf("there is no page at this address") }))

	s.page("/", showHome, nil)
	s.page("/reference", showReference, nil)
	s.page("/marketplaces", showMarketplaces, nil)
	s.page(wire.PagePath("{marketplace}", ""), showMarketplace, actions{"sync": startSync})
	s.page(wire.PagePath("{marketplace}", "{plugin}"), showPlugin, nil)

	const plugin = "/p/{marketplace}/{plugin}"
	s.page(plugin+"/versions", showVersions, nil)
	s.page(plugin+"/files/{version}/*", showFiles, nil)
	s.page(plugin+"/raw/{version}/*", sendRaw, nil)
	s.page(plugin+"/compare", showComparison, nil)
	s.page(plugin+"/downloads", showDownloads, nil)
	s.page(plugin+"/manage", showPluginSettings, actions{"add": addOwner, "remove": removeOwner})
	s.page(plugin+"/decide", showDecision, actions{"decide": decide})

	s.page(wire.QueuePath, showQueue, actions{"one": reviewOne, "many": reviewMany})
	s.page("/exposure", showExposure, nil)

	s.page("/new/mirror", showNewMirror, actions{"add": addMirror})
	s.page("/new/hosted", showNewHosted, actions{"add": addHosted})
	s.page("/syncs/{id}", showSync, nil)
	const manage = "/manage/{marketplace}"
	s.page(manage, showSettings, actions{"edit": editMarketplace, "remove": removeMarketplace})
	s.page(manage+"/source", showSource, actions{"move": moveMirror, "credential": setCredential, "forget": removeCredential})
	s.page(manage+"/webhook", showWebhook, actions{"make": makeWebhook, "remove": removeWebhook})
	s.page(manage+"/policy", showPolicy, actions{"edit": editPolicy})
	s.page(manage+"/members", showMembers, actions{"set": setMember, "remove": removeMember})
	s.page(manage+"/picks", showPicks, actions{"add": addPick, "remove": removePick})
	s.page(manage+"/publishers", showPublishers, actions{"add": addPublisher, "remove": removePublisher})

	s.page("/tokens", showTokens, actions{"create": createToken, "revoke": revokeToken})
	s.page("/accounts", showAccounts, actions{"link": makeLink})
	s.page("/accounts/edit", showAccount, actions{"edit": editAccount})
	s.page("/notices", showReceivers, actions{"add": addReceiver, "remove": removeReceiver})
	s.page("/audit", showAudit, nil)

	s.Handle(http.MethodGet, "/login", s.serve(showSignIn))
	s.Handle(http.MethodGet, signin.CallbackPath, s.serve(finishSignIn))
	s.page(signin.LinkPath, showLink, nil)
	s.Handle(http.MethodPost, signin.LinkPath, s.serve(useLink))
	s.page(signin.DevicePath, showLogin, nil)
	s.Handle(http.MethodPost, signin.DevicePath, s.serve(decideLogin))
	s.Handle(http.MethodPost, "/logout", s.serve(signOut))
}

func (s *Site) get(pattern string, h http.HandlerFunc) {
	s.Handle(http.MethodGet, pattern, h)
	s.Handle(http.MethodHead, pattern, h)
}

// page adds a page, whose forms post to its own address.
func (s *Site) page(pattern string, show handler, forms actions) {
	s.get(pattern, s.serve(show))
	if forms != nil {
		s.Handle(http.MethodPost, pattern, s.serve(func(v *visit) error { return forms.run(v, show) }))
	}
}
