package web

import (
	"errors"

	"orrery.internal/orrery/internal/api"
	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/wire"
)

const exposedPerPage = 50

func showExposure(v *visit) error {
	query := wire.ExposureQuery{
		Runs: v.asked("runs"), Host: v.asked("host"), Event: v.asked("event"), Warning: v.asked("warning"),
		Marketplace: v.asked("marketplace"), Latest: v.asked("latest") != "", Limit: exposedPerPage, Offset: v.offset(),
	}
	if query.Runs+query.Host+query.Event+query.Warning == "" {
		return v.show(exposurePage(v, nil))
	}
	var found *wire.Exposure
	err := api.Check(v.Host, query)
	if err == nil {
		found, err = v.Catalog.Exposure(v.ctx(), v.caller, query)
	}
	if errors.Is(err, fault.Invalid) {
		v.status, v.refusal = v.Explain(v.ctx(), err)
		return v.show(exposurePage(v, nil))
	} else if err != nil {
		return err
	}
	return v.show(exposurePage(v, found))
}
