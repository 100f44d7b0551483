package bench

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

// grid has the same work at several sizes, side by side, so that growth shows.
type grid struct {
	title        string
	works, sizes []string
	cells        map[[2]string]string
}

var surveys []*grid

func newGrid(title string) *grid {
	g := &grid{title: title, cells: map[[2]string]string{}}
	surveys = append(surveys, g)
	return g
}

func (g *grid) print() {
	fmt.Printf("\nSeed %d. Each cell has the time and, in brackets, the CPU time of the server, its Postgres and the command.\n\n", seed)
	printRow(append([]string{g.title}, g.sizes...)...)
	fmt.Println(strings.Repeat("|---", len(g.sizes)+1) + "|")
	for _, work := range g.works {
		cells := []string{work}
		for _, size := range g.sizes {
			cells = append(cells, g.cells[[2]string{work, size}])
		}
		printRow(cells...)
	}
}

// column measures one registry into a grid.
type column struct {
	*registry
	grid *grid
	size string
}

func (g *grid) column(size string, r *registry) column {
	g.sizes = append(g.sizes, size)
	return column{r, g, size}
}

func (c column) set(work, cell string) {
	if !slices.Contains(c.grid.works, work) {
		c.grid.works = append(c.grid.works, work)
	}
	c.grid.cells[[2]string{work, c.size}] = cell
	fmt.Printf("    %s, %s: %s\n", c.size, work, cell)
}

func (c column) time(work string, rounds int, do func(round int)) {
	before := c.wholeCPU() + childrenCPU()
	took := inTurns(rounds, timing(do))[0]
	c.set(work, fmt.Sprintf("%s (%s)", spoken(took), spoken((c.wholeCPU()+childrenCPU()-before)/time.Duration(rounds))))
}

func (c column) once(work string, do func()) { c.time(work, 1, func(int) { do() }) }

// heavy is once, with the server's peak memory meanwhile.
func (c column) heavy(work string, do func()) {
	write(fmt.Sprintf("/proc/%d/clear_refs", c.pid), "5") // forgets the peak
	c.once(work, do)
	c.set(work+": peak memory", fmt.Sprintf("%.0f MB", c.megabytes("VmHWM")))
}

// request times a GET whose answer must hold some text.
func (c column) request(path, holds string) {
	c.time("`GET "+path+"`", 7, func(int) { expectIn(c.b, c.body(path), holds) })
}

// command times a command whose output must hold some text.
func (c column) command(rounds int, line, holds string, more ...string) {
	c.time("`orrery "+line+"`", rounds, func(int) { expectIn(c.b, c.orrery(append(strings.Fields(line), more...)...), holds) })
}

func (c column) clone(marketplace, plugin string) {
	dir := c.b.TempDir()
	run(c.b, nil, "git", "clone", "-q", "--bare", "--depth=1", c.gitURL(marketplace, plugin), dir)
	check(os.RemoveAll(dir))
}
