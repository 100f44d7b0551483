package localpg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
)

const oldestMajor = 14

var (
	usualPlaces  = []string{"/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/usr/libexec/postgresql*", "/opt/homebrew/opt/postgresql*/bin", "/usr/local/opt/postgresql*/bin"}
	majorPattern = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)
)

// findPrograms returns the folder of the Postgres with this major version, or of the newest for 0.
func findPrograms(ctx context.Context, given string, major int) (string, error) {
	type installed struct {
		dir   string
		major int
	}
	var found []installed
	for _, dir := range candidates(given) {
		if _, err := os.Stat(filepath.Join(dir, "initdb")); err != nil {
			continue
		}
		said, _ := exec.CommandContext(ctx, filepath.Join(dir, "postgres"), "--version").Output() // a broken one is no candidate
		if match := majorPattern.FindSubmatch(said); match != nil {
			n, _ := strconv.Atoi(string(match[1]))
			if n == major {
				return dir, nil
			}
			found = append(found, installed{dir, n})
		}
	}
	if major != 0 {
		return "", fmt.Errorf("the data was made by Postgres %d, which was not found; install that version or name its folder with --postgres-bin. "+
			"To move to another: run `orreryd backup` with Postgres %[1]d, move the data folder's postgres/ away, and run `orreryd restore` with the other. "+
			"The data is untouched", major)
	}
	if len(found) > 0 {
		if newest := slices.MaxFunc(found, func(a, b installed) int { return cmp.Compare(a.major, b.major) }); newest.major >= oldestMajor {
			return newest.dir, nil
		}
	}
	return "", errors.New("no Postgres " + strconv.Itoa(oldestMajor) + " or later is installed; install one, name its folder with --postgres-bin, or give --database-url")
}

func candidates(given string) []string {
	if given != "" {
		dir, _ := filepath.Abs(given) // fails only without a working folder
		return []string{dir}
	}
	var dirs []string
	if onPath, err := exec.LookPath("postgres"); err == nil {
		if target, err := filepath.EvalSymlinks(onPath); err == nil {
			dirs = append(dirs, filepath.Dir(target))
		}
	}
	for _, pattern := range usualPlaces {
		matches, _ := filepath.Glob(pattern)
		dirs = append(dirs, matches...)
	}
	return slices.Compact(dirs)
}
