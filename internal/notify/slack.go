package notify

import (
	"cmp"
	"fmt"
	"strings"

	"orrery.internal/orrery/internal/display"
	"orrery.internal/orrery/internal/wire"
)

// Slack takes at most 50 blocks, and 3,000 characters in each.
const maxShown, maxQuoted = 10, 400

// slackMessage is what Slack's incoming webhooks take. Text is for notifications, and for the services that show no blocks,
// some of which act on markup in it whatever they are told; so it holds only the registry's own words and checked names.
type slackMessage struct {
	Text        string       `json:"text"`
	Blocks      []slackBlock `json:"blocks"`
	UnfurlLinks bool         `json:"unfurl_links"`
}

type slackBlock struct {
	Type string    `json:"type"`
	Text slackText `json:"text"`
}

type slackText struct {
	Type string `json:"type"`
	Text string `json:"text"`
	// Emoji is for plain text, and Verbatim, which stops names from becoming links and mentions, for markup.
	Emoji    *bool `json:"emoji,omitempty"`
	Verbatim bool  `json:"verbatim,omitempty"`
}

var slackEscaping = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func link(address, label string) string {
	if address == "" {
		return label
	}
	return "<" + slackEscaping.Replace(address) + "|" + label + ">"
}

func (m *slackMessage) addMarkup(text string) {
	m.Blocks = append(m.Blocks, slackBlock{"section", slackText{Type: "mrkdwn", Text: text, Verbatim: true}})
}

// addQuoted is for what an author, a host or a reviewer wrote.
func (m *slackMessage) addQuoted(text string) {
	if text != "" {
		plain := slackEscaping.Replace(fmt.Sprintf("%.*s", maxQuoted, display.Escape(text)))
		m.Blocks = append(m.Blocks, slackBlock{"section", slackText{Type: "plain_text", Text: plain, Emoji: new(false)}})
	}
}

func slackMessageOf(notice wire.Notice) (m slackMessage) {
	releases := fmt.Sprint(notice.Total, " releases")
	if notice.Total == 1 {
		releases = notice.Releases[0].Plugin + " " + notice.Releases[0].Version
	}
	m.Text = link(notice.URL, map[wire.Topic]string{
		wire.TopicHeld:    "Waiting for review in " + notice.Marketplace + ": " + releases,
		wire.TopicRelease: "New in " + notice.Marketplace + ": " + releases,
		wire.TopicRevoked: "Revoked in " + notice.Marketplace + ": " + releases,
		wire.TopicFailing: "The mirror " + notice.Marketplace + " is failing",
		wire.TopicTest:    "Orrery will send notices here, for " + cmp.Or(notice.Marketplace, "every marketplace"),
	}[notice.Topic])
	m.addMarkup(m.Text)
	m.addQuoted(notice.Message)
	for _, r := range notice.Releases[:min(len(notice.Releases), maxShown)] {
		m.addMarkup(link(r.URL, r.Plugin+" "+r.Version))
		m.addQuoted(r.Reason)
	}
	if notice.Total > maxShown {
		m.addMarkup(fmt.Sprint("and ", notice.Total-maxShown, " more"))
	}
	return m
}
