package cli

import (
	"context"
	"errors"
	"os"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/svc"
	"golang.org/x/sys/windows/svc/mgr"
)

const (
	restartDelay = 5 * time.Second
	// shutdownWait is how long a shutdown of Windows waits for a running apply.
	shutdownWait = 30 * time.Minute
)

type windowsManager struct{ *mgr.Mgr }

func openServiceManager() (serviceManager, error) {
	manager, err := mgr.Connect()
	if err != nil {
		return nil, explainServiceError("", err)
	}
	return windowsManager{manager}, nil
}

// close ignores a failure, since the handle is given back when the process ends.
func (m windowsManager) close() { _ = m.Disconnect() }

func (m windowsManager) install(service windowsService) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	// Every user can read a service's command line, so the settings are not in it.
	created, err := m.CreateService(service.name, program, mgr.Config{
		DisplayName:      service.name,
		Description:      "Moves configuration from one environment's SQL database to another's.",
		ServiceStartName: service.accountName(),
		Password:         service.password,
		ErrorControl:     mgr.ErrorNormal,
		StartType:        mgr.StartAutomatic,
	}, "service", "run", "--name", service.name)
	if errors.Is(err, windows.ERROR_INVALID_SERVICE_ACCOUNT) {
		return errNoSuchAccount(service.accountName())
	}
	if err != nil {
		return explainServiceError(service.name, err)
	}
	defer created.Close()
	if err := setUpService(created, service); err != nil {
		return explainServiceError(service.name, errors.Join(err, created.Delete()))
	}
	return nil
}

func setUpService(created *mgr.Service, service windowsService) error {
	restart := []mgr.RecoveryAction{{Type: mgr.ServiceRestart, Delay: restartDelay}}
	if err := created.SetRecoveryActions(restart, uint32((24 * time.Hour).Seconds())); err != nil {
		return err
	}
	// Each of these settings is a structure of one 32-bit number.
	for _, setting := range []struct{ kind, value uint32 }{
		{windows.SERVICE_CONFIG_PRESHUTDOWN_INFO, uint32(shutdownWait.Milliseconds())},
		// An exit with an error counts as a failure, and not only a crash.
		{windows.SERVICE_CONFIG_FAILURE_ACTIONS_FLAG, 1},
		// A database on the same machine starts first.
		{windows.SERVICE_CONFIG_DELAYED_AUTO_START_INFO, 1},
		// The service has its own account's rights, whichever account it runs as.
		{windows.SERVICE_CONFIG_SERVICE_SID_INFO, windows.SERVICE_SID_TYPE_UNRESTRICTED},
	} {
		value := (*byte)(unsafe.Pointer(&setting.value)) //nolint:gosec // Package mgr lacks some of these settings.
		err := windows.ChangeServiceConfig2(created.Handle, setting.kind, value)
		// Every Windows that Go runs on knows them all. Wine does not, and runs the service without them.
		if err != nil && !errors.Is(err, windows.ERROR_INVALID_LEVEL) {
			return err
		}
	}
	if err := storeArguments(service); err != nil {
		return err
	}
	return addEventSource(service.name)
}

func (m windowsManager) uninstall(ctx context.Context, name string, stopping func()) error {
	service, err := m.OpenService(name)
	if err != nil {
		return explainServiceError(name, err)
	}
	defer service.Close()
	commandLine, err := loadCommandLine(name)
	if err != nil {
		return explainServiceError(name, err)
	}
	if !strings.Contains(commandLine, " service run --name ") {
		return errOtherProgramsService(name)
	}
	if err := stopService(ctx, service, stopping); err != nil {
		return explainServiceError(name, err)
	}
	// Windows deletes the service's key in the registry, and so its settings.
	if err := service.Delete(); err != nil {
		return explainServiceError(name, err)
	}
	return explainServiceError(name, removeEventSource(name))
}

// stopService returns once a service has stopped. One that is starting takes no request, so it is asked later.
func stopService(ctx context.Context, service *mgr.Service, stopping func()) error {
	for isFirst := true; ; isFirst = false {
		status, err := service.Query()
		if err != nil || status.State == svc.Stopped {
			return err
		}
		if isFirst {
			stopping()
		}
		if status.State == svc.Running {
			_, err := service.Control(svc.Stop)
			stopsAlready := errors.Is(err, windows.ERROR_SERVICE_CANNOT_ACCEPT_CTRL) ||
				errors.Is(err, windows.ERROR_SERVICE_NOT_ACTIVE)
			if err != nil && !stopsAlready {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(250 * time.Millisecond):
		}
	}
}
