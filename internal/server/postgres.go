package server

import (
	"context"
	"time"

	"orrery.internal/orrery/internal/localpg"
)

// The pause before starting Postgres again doubles with each failure.
const firstPause, lastPause = 100 * time.Millisecond, 10 * time.Second

// runPostgres starts the embedded database, sets DatabaseURL, and starts it again whenever it stops, until stop is called.
func (s *server) runPostgres(ctx context.Context) (stop func() error, err error) {
	postgres, err := localpg.Start(ctx, localpg.Options{Dir: s.path("postgres"), Programs: s.PostgresBin, Log: s.log})
	if err != nil {
		return nil, err
	}
	s.DatabaseURL = postgres.URL("postgres")
	ctx, cancel := context.WithCancel(ctx)
	watching := make(chan struct{})
	go func() {
		defer close(watching)
		for pause := firstPause; ; {
			select {
			case <-ctx.Done():
				return
			case <-postgres.Exited():
			}
			s.log.Error("the embedded Postgres has stopped, and is being started again")
			select {
			case <-ctx.Done():
				return
			case <-time.After(pause):
			}
			if err := postgres.Restart(ctx); err == nil {
				pause = firstPause
			} else if ctx.Err() == nil {
				pause = min(2*pause, lastPause)
				s.log.Error("cannot start the embedded Postgres again", "error", err)
			}
		}
	}()
	return func() error {
		cancel()
		<-watching
		return postgres.Stop()
	}, nil
}
