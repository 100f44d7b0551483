package store

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"orrery.internal/orrery/internal/wire"
)

// NoticeQueue keeps a slow receiver from holding up syncs.
const NoticeQueue = "notices"

// NoticeJob sends one notice to one receiver.
type NoticeJob struct {
	ReceiverID int64 `json:"receiver"`
	// ID is the same in every attempt, so that the receiver can drop repeats.
	ID string `json:"id"`
	// Notice is a wire.Notice as JSON, in bytes since a job's arguments cannot hold NUL.
	Notice []byte `json:"notice"`
}

// Kind implements river.JobArgs.
func (NoticeJob) Kind() string { return "notice" }

// InsertOpts implements river.JobArgsWithInsertOpts. River's waits between this many attempts add up to over a day.
func (NoticeJob) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: NoticeQueue, MaxAttempts: 15}
}

// Receiver is somewhere that notices go. MarketplaceID is 0 if it takes every marketplace's.
type Receiver struct {
	wire.Receiver
	MarketplaceID int64
	Sealed        []byte
	Trusted       bool
}

const selectReceivers = `
	SELECT r.id, host, coalesce(m.name, ''), format, topics, tried_at, failure, '', coalesce(m.id, 0), sealed, trusted
	FROM receivers r LEFT JOIN marketplaces m ON m.id = marketplace_id `

// Receivers lists them, oldest first.
func (s *Store) Receivers(ctx context.Context) ([]Receiver, error) {
	return all[Receiver](ctx, s.pool, selectReceivers+`ORDER BY r.id`)
}

// Receiver finds one.
func (s *Store) Receiver(ctx context.Context, id int64) (*Receiver, error) {
	return one[Receiver](ctx, s.pool, fmt.Sprint("receiver ", id), selectReceivers+`WHERE r.id = $1`, id)
}

// AddReceiver stores one, and queues its first notice.
func (s *Store) AddReceiver(ctx context.Context, event Event, r Receiver, first wire.Notice) (id int64, err error) {
	err = s.change(ctx, &event, func(tx pgx.Tx) error {
		if err := tx.QueryRow(ctx, `
			INSERT INTO receivers (marketplace_id, host, format, topics, sealed, trusted) VALUES (nullif($1, 0::bigint), $2, $3, $4, $5, $6) RETURNING id`,
			r.MarketplaceID, storable(r.Host), r.Format, r.Topics, r.Sealed, r.Trusted).Scan(&id); err != nil {
			return err
		}
		return s.queueNotice(ctx, tx, id, first)
	})
	return id, err
}

// RemoveReceiver removes one.
func (s *Store) RemoveReceiver(ctx context.Context, event Event, id int64) error {
	return s.changeRows(ctx, event, fmt.Sprint("receiver ", id), `DELETE FROM receivers WHERE id = $1`, id)
}

// NoteDelivery records how an attempt went. failure is empty if it succeeded.
func (s *Store) NoteDelivery(ctx context.Context, id int64, failure string) error {
	_, err := s.pool.Exec(ctx, `UPDATE receivers SET tried_at = now(), failure = $2 WHERE id = $1`, id, storable(failure))
	return err
}

func (s *Store) queueNotices(ctx context.Context, tx pgx.Tx, marketplaceID int64, notices ...wire.Notice) error {
	if len(notices) == 0 {
		return nil
	}
	receivers, err := all[Receiver](ctx, tx, selectReceivers+`WHERE coalesce(marketplace_id, $1) = $1`, marketplaceID)
	for _, receiver := range receivers {
		for _, notice := range notices {
			if err == nil && slices.Contains(receiver.Topics, notice.Topic) {
				err = s.queueNotice(ctx, tx, receiver.ID, notice)
			}
		}
	}
	return err
}

func (s *Store) queueNotice(ctx context.Context, tx pgx.Tx, receiverID int64, notice wire.Notice) error {
	content, err := json.Marshal(notice)
	if err == nil {
		_, err = s.jobs.InsertTx(ctx, tx, NoticeJob{receiverID, "msg_" + rand.Text(), content}, nil)
	}
	return err
}

// Notify queues a notice that goes with no other change.
func (s *Store) Notify(ctx context.Context, marketplaceID int64, notice wire.Notice) error {
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error { return s.queueNotices(ctx, tx, marketplaceID, notice) })
}
