package cli

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"orrery.internal/orrery/internal/cardview"
	"orrery.internal/orrery/internal/display"
	"orrery.internal/orrery/internal/plugintools"
)

type resolveCommand struct{}

func (resolveCommand) Help() string {
	return "Lists the parts of the plugins that are switched on, unchanged and not revoked. Secrets are masked.\n\n" + examples("resolve --json")
}

func (resolveCommand) Run(ctx context.Context, a *app) error {
	loadout, err := a.client.ResolveMasked(ctx)
	if err != nil {
		return err
	}
	defer a.warnStale(loadout.Stale)
	return report(a, loadout, func() { cardview.Loadout(a.out, loadout) })
}

type mcpCommand struct {
	Posture plugintools.Posture `default:"observe" env:"ORRERY_POSTURE" help:"The chat's posture: observe, assist or yolo. In observe the agent can only look."`
}

func (mcpCommand) Help() string {
	return "An agent can only propose. Each proposal waits for you: in the agent's own prompt if it has one, or else in `orrery review`.\n\n" +
		examples("mcp --posture assist")
}

func (c *mcpCommand) Run(ctx context.Context, a *app) error {
	if a.interactive() {
		a.errs.Line(display.Dim.Of("Serving MCP on standard input and output. This command is for an agent to start."))
	}
	return plugintools.Serve(ctx, a.client, c.Posture, &mcp.StdioTransport{})
}
