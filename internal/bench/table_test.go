package bench

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// seed decides every generated input.
var seed = must(strconv.ParseUint(cmp.Or(os.Getenv("ORRERY_BENCH_SEED"), fmt.Sprint(rand.N(1_000_000))), 10, 64))

// promised has how the rows' names start, in the table's order. A whole run that lacks one says so.
var promised = []string{
	"First mirror", "Sync with nothing new", "Sync of a one-plugin commit", "200 external sources", "A tarball", "`marketplace.json`",
	"Repeated shallow clone", "Fetch after", "Search, 200", "Search, 100,000", "Page", "`orrery list`", "`orrery install`", "`orrery update`",
	"Idle server", "A 250 MiB release", "A review decision", "Mixed load",
}

type row struct{ work, ours, theirs, ratio, target, verdict string }

var rows []row

func TestMain(m *testing.M) {
	flag.Parse()
	picked := flag.Lookup("test.bench").Value.String()
	if picked == "." {
		check(flag.Set("test.skip", "Survey"))
		fmt.Println("The wide survey is left out; BENCH=Survey runs it.")
	}
	if picked != "" {
		fmt.Printf("ORRERY_BENCH_SEED=%d gives these inputs again.\n", seed)
	}
	code := m.Run()
	for _, start := range promised {
		if picked == "." && !slices.ContainsFunc(rows, func(r row) bool { return strings.HasPrefix(r.work, start) }) {
			rows = append(rows, row{work: start, verdict: "**NOT MEASURED**"})
		}
	}
	if len(rows) > 0 {
		printTable()
	}
	for _, s := range surveys {
		s.print()
	}
	os.Exit(code)
}

func printTable() {
	places, place := map[row]uint{}, uint(0)
	for _, r := range rows {
		if !strings.HasPrefix(r.work, "Its ") { // such a row stays with the one before it
			place = uint(slices.IndexFunc(promised, func(start string) bool { return strings.HasPrefix(r.work, start) })) // -1 comes last
		}
		places[r] = place
	}
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(places[a], places[b]) })
	model := regexp.MustCompile(`model name\s*: (.*)|$`).FindSubmatch(must(os.ReadFile("/proc/cpuinfo")))[1]
	fmt.Printf("\nSeed %d, on %d cores of %s.\n\n", seed, runtime.NumCPU(), cmp.Or(string(model), runtime.GOARCH))
	printRow("Work", "Ours", "Theirs", "Ratio", "Target", "Result")
	fmt.Println("|---|---|---|---|---|---|")
	for _, r := range rows {
		printRow(r.work, r.ours, r.theirs, r.ratio, r.target, r.verdict)
	}
}

func printRow(cells ...string) { fmt.Println("|", strings.Join(cells, " | "), "|") }

func add(r row) {
	rows = append(rows, r)
	fmt.Println("   ", r.work+":", r.ours, r.theirs, r.ratio, r.verdict)
}

// target is a bound on a figure.
type target struct {
	sign  string
	bound float64
	unit  string
}

func atMost(bound float64) target  { return target{sign: "≤", bound: bound} }
func atLeast(bound float64) target { return target{sign: "≥", bound: bound} }

func (t target) in(unit string) target { return target{t.sign, t.bound, unit} }
func (t target) String() string        { return fmt.Sprintf("%s %g%s", t.sign, t.bound, t.unit) }

func (t target) verdict(figure float64) string {
	if t.sign == "≤" && figure <= t.bound || t.sign == "≥" && figure >= t.bound {
		return "met"
	}
	return "**MISSED**"
}

// note adds a row that has no target.
func note(work, measured string) { add(row{work: work, ours: measured}) }

// report adds a row whose figure has a bound of its own, and no peer. measured may word the figure.
func report(work, measured string, figure float64, want target) {
	add(row{work: work, ours: cmp.Or(measured, digits(figure)+want.unit), target: want.String(), verdict: want.verdict(figure)})
}

// compare adds a row with our share of the peer's time for a target of at most, and how many times its speed we have otherwise.
func compare(work string, ours time.Duration, peer string, theirs time.Duration, want target) {
	ratio, meaning := float64(ours)/float64(theirs), "× its time"
	if want.sign == "≥" {
		ratio, meaning = 1/ratio, "× its speed"
	}
	add(row{work, spoken(ours), peer + ", " + spoken(theirs), digits(ratio) + meaning, want.in("×").String(), want.verdict(ratio)})
}

// compareAmounts adds a row with our share of the peer's memory or bytes.
func compareAmounts(work, unit string, ours float64, peer string, theirs float64, want target) {
	add(row{work, digits(ours) + unit, peer + ", " + digits(theirs) + unit, digits(ours/theirs) + "×", want.in("×").String(), want.verdict(ours / theirs)})
}

// digits keeps three of them, or all before the point.
func digits(figure float64) string {
	if figure >= 100 {
		return fmt.Sprintf("%.0f", figure)
	}
	return fmt.Sprintf("%.3g", figure)
}

func short(d time.Duration) time.Duration {
	unit := time.Duration(1)
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit)
}

var timeUnit = regexp.MustCompile(`[nµm]?s$`)

func spoken(d time.Duration) string {
	if d >= time.Minute {
		return digits(d.Seconds()) + " s"
	}
	return timeUnit.ReplaceAllString(short(d).String(), " $0")
}
