package store

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	catalogChannel = "orrery_catalog"
	syncChannel    = "orrery_sync"
	// announceChange comes last in a transaction, since all share the row that it locks.
	announceChange = `WITH counted AS (UPDATE registry SET changes = changes + 1 RETURNING changes) SELECT pg_notify('` + catalogChannel + `', changes::text) FROM counted`

	// The count of changes is read this often, in case a notification is lost. If that has not succeeded for
	// staleAfter, nothing in memory is trusted. So a change shows within a second, whatever the connection does.
	checkEvery, staleAfter = 250 * time.Millisecond, 650 * time.Millisecond
	// listenPatience is how long the database may take to answer before it counts as gone.
	listenPatience = 5 * time.Second
)

// events tells this replica of changes, whichever replica made them.
type events struct {
	epoch         atomic.Uint64
	stopListening func()
	// heard is when the last successful check began.
	heard atomic.Pointer[time.Time]

	mu        sync.Mutex
	syncMoved chan struct{}
	unheard   *time.Timer
}

// Epoch rises whenever anything served may have changed. What was read after one call is current for
// as long as later calls give the same value.
func (e *events) Epoch() uint64 {
	// Judged here and not by a timer, which a replica that wakes from a freeze may run after its first answers.
	if time.Since(*e.heard.Load()) > staleAfter {
		return e.epoch.Add(1)
	}
	return e.epoch.Load()
}

// Invalidate makes every cache check again.
func (e *events) Invalidate() { e.epoch.Add(1) }

// SyncMoved is closed at the next change to any sync, or soon, in case one was missed.
func (e *events) SyncMoved() <-chan struct{} {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.syncMoved == nil {
		e.syncMoved, e.unheard = make(chan struct{}), time.AfterFunc(checkEvery, e.wakeSyncWaiters)
	}
	return e.syncMoved
}

func (e *events) wakeSyncWaiters() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.syncMoved != nil {
		close(e.syncMoved)
		e.unheard.Stop()
		e.syncMoved = nil
	}
}

func (s *Store) startListening(ctx context.Context) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	s.stopListening = func() {
		cancel()
		running.Wait()
	}
	s.heard.Store(new(time.Now()))
	running.Go(func() { s.keepListening(ctx) })
}

func (s *Store) keepListening(ctx context.Context) {
	for ticks := time.Tick(checkEvery); ; {
		connected, err := s.listen(ctx)
		switch {
		case ctx.Err() != nil:
		case connected:
			s.log.Warn("lost the connection that hears of changes", "error", err)
		case isCutOff(err) && s.link.cut():
			s.log.Error("the database does not answer", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
	}
}

func (s *Store) listen(ctx context.Context) (connected bool, err error) {
	connecting, cancel := context.WithTimeout(ctx, listenPatience)
	defer cancel()
	conn, err := pgx.ConnectConfig(connecting, s.direct)
	if err != nil {
		return false, err
	}
	defer conn.Close(connecting)
	if _, err := conn.Exec(connecting, `LISTEN `+catalogChannel+`; LISTEN `+syncChannel); err != nil {
		return false, err
	}
	if s.link.restore() {
		s.log.Info("the database answers again")
	}
	for seen := int64(-1); err == nil; {
		if seen, err = s.check(ctx, conn, seen); err == nil {
			seen, err = s.hear(ctx, conn, seen)
		}
	}
	return true, err
}

func (s *Store) check(ctx context.Context, conn *pgx.Conn, seen int64) (changes int64, err error) {
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, listenPatience)
	defer cancel()
	if err := conn.QueryRow(ctx, `SELECT coalesce((SELECT changes FROM registry), 0)`).Scan(&changes); err != nil {
		return seen, err
	}
	if changes != seen {
		s.Invalidate()
	}
	s.heard.Store(&began)
	return changes, nil
}

// hear acts on notifications until it is time for the next check.
func (s *Store) hear(ctx context.Context, conn *pgx.Conn, seen int64) (int64, error) {
	waiting, cancel := context.WithTimeout(ctx, checkEvery)
	defer cancel()
	for {
		switch notice, err := conn.WaitForNotification(waiting); {
		case err != nil && ctx.Err() == nil && (pgconn.Timeout(err) || errors.Is(err, context.DeadlineExceeded)):
			return seen, nil
		case err != nil:
			return seen, err
		case notice.Channel == catalogChannel:
			seen, _ = strconv.ParseInt(notice.Payload, 10, 64) // at worst, the next check finds it differs
			s.Invalidate()
		default:
			s.wakeSyncWaiters()
		}
	}
}
