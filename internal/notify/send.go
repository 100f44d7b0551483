package notify

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/riverqueue/river"

	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/hooksign"
	"orrery.internal/orrery/internal/store"
	"orrery.internal/orrery/internal/wire"
)

// Timeout implements river.Worker.
func (*Service) Timeout(*river.Job[store.NoticeJob]) time.Duration { return 15 * time.Second }

// Work implements river.Worker. After an error, River tries again later.
func (s *Service) Work(ctx context.Context, job *river.Job[store.NoticeJob]) error {
	receiver, err := s.Store.Receiver(ctx, job.Args.ReceiverID)
	if errors.Is(err, fault.NotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	failure := ""
	if err = s.send(ctx, receiver, job.Args); err != nil {
		failure = fmt.Sprintf("%.300s", err)
	}
	_ = s.Store.NoteDelivery(context.WithoutCancel(ctx), receiver.ID, failure) // failing that is no reason to send it again
	return err
}

func (s *Service) send(ctx context.Context, receiver *store.Receiver, job store.NoticeJob) error {
	secrets, err := s.Secret.Unseal(sealedAs, receiver.Sealed)
	if err != nil {
		return err
	}
	body, err := s.body(receiver.Format, job.Notice)
	if err != nil {
		return err
	}
	stamp := strconv.FormatInt(time.Now().Unix(), 10)
	mac := hooksign.New(secrets.Password, job.ID, stamp)
	mac.Write(body)
	return s.Fetcher.Post(ctx, secrets.Scope, receiver.Trusted, http.Header{
		"Content-Type": {"application/json"}, "User-Agent": {"orrery"},
		hooksign.IDHeader: {job.ID}, hooksign.TimeHeader: {stamp}, hooksign.SignatureHeader: {hooksign.Signature(mac)},
	}, body)
}

// body adds the links, which are not stored since the public URL may change.
func (s *Service) body(format string, stored []byte) ([]byte, error) {
	var notice wire.Notice
	if err := json.Unmarshal(stored, &notice); err != nil {
		return nil, err
	}
	switch {
	case notice.Topic == wire.TopicHeld:
		notice.URL = s.PublicURL + wire.QueuePath
	case notice.Marketplace != "":
		notice.URL = s.PublicURL + wire.PagePath(notice.Marketplace, "")
	}
	for i, r := range notice.Releases {
		notice.Releases[i].URL = s.PublicURL + wire.ReleasePath(notice.Marketplace, r.Plugin, r.Version)
	}
	if format == formatSlack {
		return json.Marshal(slackMessageOf(notice))
	}
	return json.Marshal(notice)
}
