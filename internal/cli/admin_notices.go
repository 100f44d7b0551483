package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"orrery.internal/orrery/internal/display"
	"orrery.internal/orrery/internal/wire"
)

type noticeCommands struct {
	Add    noticeAdd    `cmd:"" help:"Send notices to a webhook, starting with a test."`
	List   noticeList   `cmd:"" help:"List where notices go, and how the last attempt went."`
	Remove noticeRemove `cmd:"" help:"Stop sending to one."`
}

type noticeAdd struct {
	URL         string       `arg:"" help:"Where to post, or - to read it from standard input, since it may be a secret."`
	Marketplace string       `help:"By default every one, which needs an admin of the whole registry."`
	Format      string       `default:"json" enum:"json,slack" help:"json or slack."`
	Topic       []wire.Topic `enum:"held,release,revoked,failing" help:"Only held, release, revoked or failing. Can be repeated."`
}

func (noticeAdd) Help() string {
	return "Prints the secret that signs the notices, alone on standard output.\n\n" +
		examples("admin notice add https://hooks.example.com/orrery", "admin notice add - --format slack --marketplace tools --topic held < url.txt")
}

func (c *noticeAdd) Run(ctx context.Context, a *app, api *wire.Client) (err error) {
	if c.URL == "-" {
		if c.URL, err = a.readSecret(ctx, "-", "The webhook's URL"); err != nil {
			return err
		}
	}
	added, err := api.AddReceiver(ctx, wire.NewReceiver{URL: c.URL, Marketplace: c.Marketplace, Format: c.Format, Topics: c.Topic})
	if err != nil {
		return err
	}
	return report(a, added, func() {
		a.errs.Succeeded("Added receiver %d, at %s. A test notice is on its way; `orrery admin notice list` tells how it went.", added.ID, added.Host)
		if added.Secret != "" {
			a.errs.Linef("This secret signs its notices, and is not shown again:")
			a.out.Linef("%s", added.Secret)
		}
	})
}

type noticeList struct{}

func (noticeList) Run(ctx context.Context, a *app, api *wire.Client) error {
	all, err := api.Receivers(ctx)
	if err != nil {
		return err
	}
	return report(a, all, func() {
		rows := [][]display.Span{display.Header("ID", "HOST", "MARKETPLACE", "FORMAT", "TOPICS", "TRIED", "FAILURE")}
		for _, r := range all.Receivers {
			topics := make([]string, len(r.Topics))
			for i, topic := range r.Topics {
				topics[i] = string(topic)
			}
			rows = append(rows, row(display.Bold.Of(fmt.Sprint(r.ID)), r.Host, cmp.Or(r.Marketplace, "(all)"), r.Format, strings.Join(topics, ","), relative(r.TriedAt), r.Failure))
		}
		a.table(rows, "Notices go nowhere. Add a webhook with `orrery admin notice add URL`.")
	})
}

type noticeRemove struct {
	ID int64 `arg:"" help:"As the list shows it."`
}

func (c *noticeRemove) Run(ctx context.Context, a *app, api *wire.Client) error {
	if err := api.RemoveReceiver(ctx, c.ID); err != nil {
		return err
	}
	return a.done("Removed receiver %d", c.ID)
}
