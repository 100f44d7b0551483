package server

import (
	"context"
	"time"

	"orrery.internal/orrery/internal/localpg"
)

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
		for pause := 100 * time.Millisecond; ; {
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
			if pause = min(2*pause, 10*time.Second); postgres.Restart(ctx) == nil {
				pause = 100 * time.Millisecond
			}
		}
	}()
	return func() error {
		cancel()
		<-watching
		return postgres.Stop()
	}, nil
}
