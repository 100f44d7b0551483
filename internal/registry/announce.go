package registry

import (
	"slices"
	"strings"

	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/wire"
)

const maxInNotice = 100

// newlyHeld counts the releases that have just begun to wait.
func (v *reviser) newlyHeld() (count int) {
	for h := range v.existing {
		for _, r := range h.releases {
			if r.Waits() && !r.was.Waits() {
				count++
			}
		}
	}
	return count
}

// needsReviewer gives the reasons that no waiting will end, if there are any.
func needsReviewer(s store.Standing) string {
	var messages []string
	if s.Waits() {
		for _, reason := range s.Hold.Reasons {
			if reason.Cause != wire.CauseAge {
				messages = append(messages, reason.Message)
			}
		}
	}
	return strings.Join(messages, "; ")
}

// announce adds the notices, and the audit log's entries for what no one asked for.
func (v *reviser) announce() {
	if v.Mirror != nil && (v.Number != v.before.Revision || len(v.NewReleases)+len(v.ChangedReleases) > 0) {
		v.Events = append(v.Events, v.syncEvent())
	}
	for h := range v.existing {
		for _, r := range h.releases {
			published, wanted := h.HeadID == 0, h.Present && r.ID == h.HeadID
			switch reasons := needsReviewer(r.Standing); {
			case reasons != "" && needsReviewer(r.was) == "" && (published || wanted):
				v.notify(wire.TopicHeld, h, r, reasons)
			case r.State == wire.StateLive && (r.isNew || r.was.Unreleased()):
				if published || r.ID == h.LatestID {
					v.notify(wire.TopicRelease, h, r, "")
				}
				if !r.isNew && !r.decided {
					v.Events = append(v.Events, store.Policy.Did("release.pass", v.before.Marketplace, h.Name+" "+r.Version, r.Fingerprint))
				}
			case r.State == wire.StateRevoked && !r.isNew && r.was.State != wire.StateRevoked:
				v.notify(wire.TopicRevoked, h, r, v.revocationOf(r.Fingerprint).Decision.Reason)
			}
		}
	}
}

func (v *reviser) notify(topic wire.Topic, h *history, r *record, reason string) {
	at := slices.IndexFunc(v.Notices, func(n wire.Notice) bool { return n.Topic == topic })
	if at < 0 {
		at, v.Notices = len(v.Notices), append(v.Notices, wire.Notice{Topic: topic, Marketplace: v.before.Name, At: v.now})
	}
	notice := &v.Notices[at]
	if notice.Total++; notice.Total <= maxInNotice {
		notice.Releases = append(notice.Releases, wire.NoticeRelease{Plugin: h.Name, Version: r.Version, Fingerprint: r.Fingerprint, Reason: reason})
	}
}
