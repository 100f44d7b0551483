package bench

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"orrery.internal/orrery/internal/gittest"
)

// authored makes a checkout of a plugin with a hook, and so many files of 50 MiB that do not compress.
func authored(b *testing.B, name string, largeFiles int) string {
	dir, random := b.TempDir(), rand.NewChaCha8([32]byte{})
	write(filepath.Join(dir, ".kepler-plugin/plugin.json"), fmt.Sprintf(`{"name": %q}`, name))
	write(filepath.Join(dir, "hooks/hooks.json"), `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "echo done"}]}]}}`)
	write(filepath.Join(dir, "skills/review/SKILL.md"), "---\ndescription: Reviews\n---\n"+newWriter().prose(4000))
	for i := range largeFiles {
		file := must(os.Create(filepath.Join(dir, fmt.Sprint(i, ".bin"))))
		must(io.CopyN(file, random, 50<<20))
		check(file.Close())
	}
	run(b, nil, "sh", "-ec", `cd "$0"; git init -q; git -c core.compression=0 add .; git commit -qm Add`, dir)
	return dir
}

// peak runs orrery under GNU time, which also sees the gits that it starts. A child of this process would start from this process's peak.
func (r *registry) peak(args ...string) (took time.Duration, megabytes float64) {
	file := filepath.Join(r.b.TempDir(), "peak")
	took = timed(func() {
		run(r.b, r.laptop(), append([]string{"time", "-f", "%M", "-o", file, built("orrery")}, args...)...)
	})
	return took, must(strconv.ParseFloat(strings.TrimSpace(string(must(os.ReadFile(file)))), 64)) * 1024 / 1e6
}

func BenchmarkPublish(b *testing.B) {
	r := startRegistry(b, gittest.NewServer(b))
	r.orrery("admin", "host", "tools")
	small, large := authored(b, "small", 0), authored(b, "large", 5)
	var clientIdle float64
	note("Publishing a 30 KB plugin", spoken(inTurns(7, func(round int) (took time.Duration) {
		took, clientIdle = r.peak("publish", small, "--to", "tools", "--tag", fmt.Sprint("v1.0.", round))
		return took
	})[0]))

	serverIdle := r.megabytes("VmRSS")
	measure := func(direction string, args ...string) {
		took, clientPeak := r.peak(args...)
		work := fmt.Sprintf("A 250 MiB release %s (%s), ", direction, spoken(took))
		report(work+"server's memory above idle", "", r.megabytes("VmHWM")-serverIdle, atMost(64).in(" MB"))
		report(work+"client's above a small publish", "", max(0, clientPeak-clientIdle), atMost(64).in(" MB"))
	}
	measure("in", "publish", large, "--to", "tools", "--tag", "v1.0.0")
	r.orrery("marketplace", "add", r.url+"/m/tools")
	measure("out", "install", "large", "--approve", r.signedIndex("tools").Plugins[0].Fingerprint)
	installed := strings.TrimSpace(run(b, nil, "find", r.home, "-name", "4.bin", "-print", "-quit"))
	run(b, nil, "cmp", installed, filepath.Join(large, "4.bin"))
}
