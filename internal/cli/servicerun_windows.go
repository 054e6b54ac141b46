package cli

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sys/windows/svc"
	"golang.org/x/sys/windows/svc/eventlog"

	"transport/internal/fault"
)

const (
	checkpointInterval = time.Second
	// checkpointWait is how long Windows is told to wait for the next checkpoint.
	checkpointWait = 30 * time.Second
)

// runService serves as the installed service, until Windows stops it.
func (a *app) runService(ctx context.Context, name string) error {
	events, err := eventlog.Open(name)
	if err != nil {
		return explainServiceError(name, err)
	}
	defer events.Close()
	// Go takes a user's logging off for a signal, and only the service manager may stop a service.
	ctx = context.WithoutCancel(ctx)
	return explainServiceError(name, svc.Run(name, &runningService{app: a, ctx: ctx, name: name, events: events}))
}

// runningService is the server as Windows sees it.
type runningService struct {
	app    *app
	ctx    context.Context
	name   string
	events *eventlog.Log
}

// Execute implements [svc.Handler]. It reports rising checkpoints while the server starts or stops, since Windows
// would otherwise take a long migration or a long apply for a hang.
func (s *runningService) Execute(
	_ []string, requests <-chan svc.ChangeRequest, report chan<- svc.Status,
) (isOwnCode bool, exitCode uint32) {
	ctx, stop := context.WithCancel(s.ctx)
	defer stop()
	ready := make(chan struct{}, 1)
	ended := make(chan error, 1)
	go func() { ended <- s.serve(ctx, func() { ready <- struct{}{} }) }()
	checkpoints := time.NewTicker(checkpointInterval)
	defer checkpoints.Stop()

	status := pendingStatus(svc.StartPending)
	for {
		report <- status
		select {
		case <-ready:
			if status.State == svc.StartPending {
				status = svc.Status{State: svc.Running, Accepts: svc.AcceptStop | svc.AcceptPreShutdown}
				checkpoints.Stop()
			}
		case <-checkpoints.C:
			status.CheckPoint++
		case request := <-requests:
			if (request.Cmd == svc.Stop || request.Cmd == svc.PreShutdown) && status.State != svc.StopPending {
				status = pendingStatus(svc.StopPending)
				checkpoints.Reset(checkpointInterval)
				stop()
			}
		case err := <-ended:
			code := s.reportEnd(err)
			// An exit code would make Windows restart a service that it was told to stop.
			if status.State == svc.StopPending {
				return false, 0
			}
			return code != 0, uint32(code)
		}
	}
}

func pendingStatus(state svc.State) svc.Status {
	return svc.Status{State: state, CheckPoint: 1, WaitHint: uint32(checkpointWait.Milliseconds())}
}

func (s *runningService) serve(ctx context.Context, ready func()) error {
	arguments, err := loadArguments(s.name)
	if err != nil {
		return errUnreadableServiceSettings(s.name, err)
	}
	settings := newServerSettings()
	var command cobra.Command
	settings.addServerFlags(&command)
	if err := errors.Join(command.ParseFlags(arguments), readVariables(command.Flags())); err != nil {
		return errUnreadableServiceSettings(s.name, err)
	}
	log, err := settings.newLogger(eventWriter{s.events})
	if err != nil {
		return err
	}
	return s.app.listenAndServe(ctx, settings, log, ready)
}

// reportEnd logs why the server failed, if it did, and returns the exit code that `transport serve` would have.
func (s *runningService) reportEnd(err error) int {
	if err == nil {
		return 0
	}
	failure := fault.Report(s.ctx, fault.Logger(slog.NewTextHandler(eventWriter{s.events}, nil)), err)
	// If the log takes no event, the exit code still says that the service failed.
	_ = s.events.Error(failureEvent, "Transport cannot serve. "+failure.Message)
	return failure.Code.Exit()
}
