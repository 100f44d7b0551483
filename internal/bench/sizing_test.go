package bench

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"orrery.internal/orrery/internal/gittest"
	"orrery.internal/orrery/internal/wire"
)

// wholeCPU adds Postgres's time to the server's.
func (r *registry) wholeCPU() time.Duration {
	pid, _, _ := strings.Cut(string(must(os.ReadFile(filepath.Join(r.dataDir, "postgres", "postmaster.pid")))), "\n")
	total := r.cpu() + daemon{pid: must(strconv.Atoi(pid))}.cpu()
	for backend := range strings.FieldsSeq(string(must(os.ReadFile(filepath.Join("/proc", pid, "task", pid, "children"))))) {
		stat, _ := os.ReadFile(filepath.Join("/proc", backend, "schedstat")) // one that has just ended counts with its parent
		var running time.Duration
		_, _ = fmt.Sscan(string(stat), &running)
		total += running
	}
	return total
}

func (r *registry) databaseMegabytes() (size float64) {
	check(r.database().QueryRow(r.b.Context(), `SELECT pg_database_size(current_database()) / 1e6`).Scan(&size))
	return size
}

// BenchmarkSizing measures what laptops cost a server, with its Postgres. Each has its own token and a new connection, and asks too seldom for its token to be remembered.
func BenchmarkSizing(b *testing.B) {
	const laptops = 500
	git, w := gittest.NewServer(b), newWriter()
	r := startRegistry(b, git)
	empty := r.databaseMegabytes()
	r.mirrorLargest(git, w)
	note("Sizing, 2,500 plugins: the database's growth", digits(r.databaseMegabytes()-empty)+" MB")
	tokens := make([]string, laptops)
	for i := range tokens {
		tokens[i] = must(r.api().CreateToken(b.Context(), wire.NewToken{Name: fmt.Sprint("laptop-", i), Role: wire.RoleReader, Marketplaces: []string{"m"}})).Secret
	}
	each := func(work string, count int, do func(i int)) {
		time.Sleep(time.Second)
		before := r.wholeCPU()
		for i := range count {
			do(i)
			http.DefaultClient.CloseIdleConnections()
		}
		note("Sizing, 2,500 plugins: CPU for "+work, spoken((r.wholeCPU()-before)/time.Duration(count)))
	}
	get := func(i int, path string, headers ...string) string {
		answer, _ := r.call(http.MethodGet, path, "", append(headers, "Authorization: Bearer "+tokens[i], "Accept-Encoding: gzip")...)
		return answer
	}
	entries, indexPath := r.signedIndex("m").Plugins, wire.IndexPath("m")
	index, header := r.get(indexPath, "Accept-Encoding: gzip")
	each("a laptop's check that finds nothing new", laptops, func(i int) { expect(b, "a 304", get(i, indexPath, "If-None-Match: "+header.Get("Etag")), "") })
	each(fmt.Sprintf("a changed index of %d KB, and its signature", len(index)/1000), laptops, func(i int) {
		expect(b, "the index", get(i, indexPath), index)
		get(i, indexPath+wire.SignatureSuffix)
	})
	each("a tarball that is not in memory, and its signature", laptops, func(i int) {
		path := wire.TarballPath("m", entries[i].Name, entries[i].Version)
		expect(b, "the tarball's size", int64(len(get(i, path))), entries[i].Tarball.Size)
		get(i, path+wire.SignatureSuffix)
	})
	each("a search", laptops, func(i int) { expectIn(b, get(i, "/api/v1/search?q="+w.words[i]), `"marketplace":"m"`) })

	clone := func() *gittest.Repo {
		laptop := gittest.NewRepo(b, b.TempDir())
		laptop.Git("fetch", "--quiet", "--depth=1", r.gitURL("m", ""), "main:main")
		return laptop
	}
	var laptop *gittest.Repo
	each("building the git view, and its first clone", 1, func(int) { laptop = clone() })
	each("each later clone", 5, func(int) { clone() })
	each("a `git fetch` that finds nothing new", 50, func(int) { laptop.Git("fetch", "--quiet", r.gitURL("m", ""), "main:main") })
	each("a second with no request", 5, func(int) { time.Sleep(time.Second) })
	note("Sizing, 2,500 plugins: the server's memory, at the end and at its peak", fmt.Sprintf("%.0f MB, %.0f MB", r.megabytes("VmRSS"), r.megabytes("VmHWM")))
}
