package card

// Kind is a sort of component that a plugin can be searched by.
type Kind string

// The kinds, in the card's order.
const (
	KindHook    Kind = "hook"
	KindMCP     Kind = "mcp"
	KindSkill   Kind = "skill"
	KindCommand Kind = "command"
	KindAgent   Kind = "agent"
	KindChannel Kind = "channel"
	KindLSP     Kind = "lsp"
)

// AllKinds lists every Kind, in the card's order.
var AllKinds = []Kind{KindHook, KindMCP, KindSkill, KindCommand, KindAgent, KindChannel, KindLSP}

// The Runner.Kinds of a language server, and of an MCP server that a skill or an agent declares.
const (
	RunnerLSP = "LSP server"
	RunnerMCP = "front-matter MCP server"
)

// Count says how many components of a kind the plugin has.
func (c *Card) Count(kind Kind) int {
	switch kind {
	case KindHook:
		return len(c.Hooks)
	case KindMCP:
		return len(c.MCPServers)
	case KindSkill:
		return len(c.Skills)
	case KindCommand:
		return len(c.Commands)
	case KindAgent:
		return len(c.Agents)
	case KindChannel:
		return len(c.Channels)
	case KindLSP:
		n := 0
		for _, runner := range c.Runners {
			if runner.Kind == RunnerLSP {
				n++
			}
		}
		return n
	}
	return 0
}

// Kinds lists the kinds that the plugin has at least one of.
func (c *Card) Kinds() []Kind {
	kinds := []Kind{}
	for _, kind := range AllKinds {
		if c.Count(kind) > 0 {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}
