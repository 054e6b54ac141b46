//go:build !windows

package cli

import (
	"context"

	"transport/internal/fault"
)

func errNotWindows() error {
	return fault.New(fault.Usage, "Only Windows has such services. "+
		"On Linux, install the systemd unit docs/deploy/transport.service, as docs/service.md describes.")
}

func openServiceManager() (serviceManager, error) { return nil, errNotWindows() }

func (a *app) runService(context.Context, string) error { return errNotWindows() }
