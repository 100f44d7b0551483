package web_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"orrery.internal/orrery/internal/browsertest/chromium"
	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/server"
	"orrery.internal/orrery/internal/servertest"
	"orrery.internal/orrery/internal/wire"
)

func signIn(w world, b *chromium.Browser) {
	link, err := w.Admin.MakeLink(w.t.Context(), wire.NewLink{Account: "operator@example.com", Admin: true})
	w.Must(nil, err)
	b.Open(link.URL)
	b.Click("Sign in")
	b.See("New releases")
}

func TestJourneysInChromium(t *testing.T) {
	t.Parallel()
	b := chromium.Start(t)
	w := newWorld(t, server.Config{})
	b.Screen(1280, 900, "light")
	journeys(w, b, w.URL)

	// The proxy strips its prefix, sends another Host, and serves nothing outside the prefix.
	routes := http.NewServeMux()
	proxy := httptest.NewServer(routes)
	defer proxy.Close()
	w = newWorld(t, server.Config{PublicURL: proxy.URL + "/plugins"})
	inner, _ := url.Parse(w.URL)
	routes.Handle("/plugins/", http.StripPrefix("/plugins", &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(inner) }}))
	b.Screen(360, 740, "dark")
	journeys(w, b, proxy.URL+"/plugins")
}

func journeys(w world, b *chromium.Browser, base string) {
	t := w.t
	signIn(w, b)
	b.Check()

	b.Type("/lint")
	b.Await(`location.href === "` + base + `/?q=lint" && total.textContent === "1 plugin" && document.activeElement.value === "lint"`)
	b.Check()
	b.Click("lint")
	b.See("Can run 1 hook")
	b.Await(`document.querySelector("img.logo").naturalWidth > 0`)
	b.Click("Copy")
	b.See("Copied")
	b.Check()
	b.Click("the script")
	b.See("echo second")
	b.Click("Versions")
	b.See("Powers changed")
	b.Click("Changes in 1.1.0")
	b.See("1 change to what can run")
	b.Check()

	repo := gittest.NewRepo(t, t.TempDir())
	repo.Commit(servertest.Marketplace("deploy"))
	b.Open(base + "/marketplaces")
	b.Click("Add a mirror")
	b.Fill("Source", repo.Dir)
	b.Fill("Name", "a b\r")
	b.See("cannot name a marketplace")
	b.Expect("status of 422")
	b.Check()
	b.Fill("Name", "second\r")
	b.See("second is up to date")
	b.Check()
	w.wantListed("second", "deploy=1.0.0")

	b.Open(base + wire.QueuePath)
	b.Type("j")
	b.Await(`location.search.includes("lint")`)
	b.See("echo unreviewed")
	b.Type("xcRead it.\x1ba")
	b.Check()
	w.wantListed("vault", "fmt=1.0.0 lint=1.1.0")
	b.Type("\r")
	b.See("Approved lint 2.0.0.")
	w.wantListed("vault", "fmt=1.0.0 lint=2.0.0")

	b.Open(base + "/tokens")
	b.Fill("Name", "nightly")
	b.Click("Make token")
	b.See("not shown again")
	b.Check()
	if me, err := w.Client(b.Value(`document.querySelector(".once pre").textContent`)).Me(t.Context()); err != nil || me.Token != "nightly" {
		t.Errorf("the token that was shown: %+v, %v", me, err)
	}
}

func TestARunningSyncInChromium(t *testing.T) {
	t.Parallel()
	b := chromium.Start(t)
	w, forge := newWorld(t, server.Config{}), gittest.NewServer(t)
	forge.Repo("slow.git").Commit(servertest.Marketplace("deploy"))
	waiting, answer := context.WithCancel(t.Context())
	defer answer()
	forge.Intercept(func(http.ResponseWriter, *http.Request) bool {
		<-waiting.Done()
		return false
	})
	signIn(w, b)
	b.Screen(360, 740, "light")
	b.Open(w.URL + "/new/mirror")
	b.Fill("Source", forge.URL+"/slow.git\r")
	b.See("Syncing slow Fetching")
	b.Check()
	answer()
	b.See("slow is up to date")
}

// The journeys have checked the rest, in both themes.
func TestTheOtherPagesInChromium(t *testing.T) {
	t.Parallel()
	b := chromium.Start(t)
	w := newWorld(t, server.Config{})
	signIn(w, b)
	for i, p := range pages {
		if !strings.Contains(p.path, "2.0.0") && !strings.Contains(p.path, "/raw/") {
			b.Screen(360, 740, []string{"light", "dark"}[i%2])
			b.Open(w.URL + p.path)
			b.Check()
		}
	}
	b.Open(w.URL + "/p/vault/lint/raw/1.1.0/assets/logo.svg")
	b.Expect("Blocked script execution")
}
