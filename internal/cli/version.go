package cli

import "orrery.internal/orrery/internal/build"

type versionCommand struct{}

func (versionCommand) Run(a *app) error {
	return report(a, struct {
		Version string `json:"version"`
	}{build.Version()}, func() { a.out.Linef("orrery %s", build.Version()) })
}
