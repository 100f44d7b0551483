package web

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"orrery.internal/orrery/internal/wire"
)

const (
	chartDays       = 30
	fetchersPerPage = 100
	versionsCounted = 50
)

var periods = []int{chartDays, 90, 365}

// series is a count for each day up to today.
type series struct {
	from   time.Time
	counts []int64
	most   int64
}

func newSeries(downloads *wire.Downloads, days int) series {
	s := series{from: time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, 1-days), counts: make([]int64, days)}
	for _, d := range downloads.Days {
		day, _ := time.Parse(time.DateOnly, d.Day) // the catalog wrote it
		if i := int(day.Sub(s.from).Hours()) / 24; i >= 0 && i < days {
			s.counts[i] += d.Count
			s.most = max(s.most, s.counts[i])
		}
	}
	return s
}

// bars is an SVG path with a stroke for each day that has downloads, in a box 100 high.
func (s series) bars() string {
	var path strings.Builder
	for i, n := range s.counts {
		if n > 0 {
			fmt.Fprintf(&path, "M%d.5 100v-%d", i, max(n*100/s.most, 4))
		}
	}
	return path.String()
}

type versionCount struct {
	version string
	count   int64
}

func byVersion(downloads *wire.Downloads) (counts []versionCount) {
	sums := map[string]int64{}
	for _, d := range downloads.Days {
		sums[d.Version] += d.Count
	}
	for _, version := range slices.Sorted(maps.Keys(sums)) {
		counts = append(counts, versionCount{version, sums[version]})
	}
	slices.SortStableFunc(counts, func(a, b versionCount) int { return cmp.Compare(b.count, a.count) })
	return counts
}

func showDownloads(v *visit) error {
	s, err := v.outline("")
	if err != nil {
		return err
	}
	days, _ := strconv.Atoi(v.asked("days"))
	if !slices.Contains(periods, days) {
		days = chartDays
	}
	query := wire.DownloadsQuery{Version: plusAgain(v.asked("version")), Days: days}
	downloads, err := v.Catalog.Downloads(v.ctx(), v.caller, s.Marketplace, s.Name, query)
	if err != nil {
		return err
	}
	return v.show(downloadsPage(v, s, query, downloads))
}
