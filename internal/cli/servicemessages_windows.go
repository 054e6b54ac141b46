package cli

import (
	"errors"

	"golang.org/x/sys/windows"

	"transport/internal/fault"
)

// explainServiceError explains a refusal by Windows. It passes any other error on, and nil too.
func explainServiceError(name string, err error) error {
	refusal, isFromWindows := errors.AsType[windows.Errno](err)
	if !isFromWindows {
		return err
	}
	switch refusal {
	case windows.ERROR_ACCESS_DENIED:
		return fault.New(fault.Forbidden, "Only an administrator may install or remove a service. "+
			"Open a terminal with “Run as administrator”, and run the command there.")
	case windows.ERROR_SERVICE_EXISTS, windows.ERROR_DUPLICATE_SERVICE_NAME:
		return fault.New(fault.Usage, "A service named %s is already installed. "+
			"Remove it first with `transport service uninstall --name %[1]q`, or choose another --name.", name)
	case windows.ERROR_SERVICE_DOES_NOT_EXIST:
		return fault.New(fault.NotFound, "No service named %s is installed. "+
			"If it was installed under another name, give that with --name.", name)
	case windows.ERROR_SERVICE_MARKED_FOR_DELETE:
		return fault.New(fault.Busy, "Windows has yet to finish removing the service %s. "+
			"Close the Services window and Event Viewer, and try again.", name)
	case windows.ERROR_FAILED_SERVICE_CONTROLLER_CONNECT:
		return fault.New(fault.Usage, "Only Windows itself runs this command. "+
			"Start the service with `net start %q`, or use `transport serve`.", name)
	}
	return fault.New(fault.Internal, "Windows refused to work on the service (error %d): %v "+
		"The System log in Event Viewer may say more.", uint32(refusal), err)
}

func errNoSuchAccount(account string) error {
	return fault.New(fault.Usage, "Windows knows no account %s, or refuses its password. "+
		`Write --account as DOMAIN\name, and end a managed account's name with $.`, account)
}

func errOtherProgramsService(name string) error {
	return fault.New(fault.Usage, "The service %s was not installed by Transport, so it is left alone. "+
		"Check --name.", name)
}

func errUnreadableServiceSettings(name string, cause error) error {
	return fault.New(fault.Usage, "The settings of the service %s cannot be read: %v. "+
		"Uninstall it, and install it again.", name, cause)
}
