package cli

import (
	"crypto/sha1" //nolint:gosec // Windows derives a service's SID with it.
	"encoding/binary"
	"fmt"
	"strings"
	"unicode/utf16"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"
)

// A service's settings are in its own key of the registry, where no ordinary user can put anything in their
// place, and which Windows deletes with the service.

const argumentsValue = "Arguments"

func serviceKey(name string) string { return `SYSTEM\CurrentControlSet\Services\` + name }

func parametersKey(name string) string { return serviceKey(name) + `\Parameters` }

func settingsKey(name string) string { return parametersKey(name) + `\Serve` }

// storeArguments keeps the settings where only administrators, the system and the service can read them.
// Their key is made after its parent is closed to others, so that nobody can have opened it before.
func storeArguments(service windowsService) error {
	for _, path := range []string{parametersKey(service.name), settingsKey(service.name)} {
		if err := createPrivateKey(path, serviceSID(service.name)); err != nil {
			return err
		}
	}
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, settingsKey(service.name), registry.SET_VALUE)
	if err != nil {
		return err
	}
	defer key.Close()
	return key.SetStringsValue(argumentsValue, service.arguments)
}

// createPrivateKey makes a key that belongs to the system and the administrators, and that one other may read.
func createPrivateKey(path, readerSID string) error {
	descriptor, err := windows.SecurityDescriptorFromString(
		"D:P(A;CI;KA;;;SY)(A;CI;KA;;;BA)(A;CI;KR;;;" + readerSID + ")")
	if err != nil {
		return err
	}
	rights, _, err := descriptor.DACL()
	if err != nil {
		return err
	}
	key, _, err := registry.CreateKey(registry.LOCAL_MACHINE, path, registry.ALL_ACCESS)
	if err != nil {
		return err
	}
	defer key.Close()
	return windows.SetSecurityInfo(windows.Handle(key), windows.SE_REGISTRY_KEY,
		windows.DACL_SECURITY_INFORMATION|windows.PROTECTED_DACL_SECURITY_INFORMATION, nil, nil, rights, nil)
}

func loadArguments(name string) ([]string, error) {
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, settingsKey(name), registry.QUERY_VALUE)
	if err != nil {
		return nil, err
	}
	defer key.Close()
	arguments, _, err := key.GetStringsValue(argumentsValue)
	return arguments, err
}

func loadCommandLine(name string) (string, error) {
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, serviceKey(name), registry.QUERY_VALUE)
	if err != nil {
		return "", err
	}
	defer key.Close()
	commandLine, _, err := key.GetStringValue("ImagePath")
	return commandLine, err
}

// serviceSID returns the id of a service's own account, as `sc showsid` prints it.
func serviceSID(name string) string {
	// Appending fails only for values of no fixed size.
	encoded, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(strings.ToUpper(name))))
	hash := sha1.Sum(encoded) //nolint:gosec // The hash only names the service.
	sid := "S-1-5-80"
	for i := 0; i < len(hash); i += 4 {
		sid += fmt.Sprintf("-%d", binary.LittleEndian.Uint32(hash[i:]))
	}
	return sid
}
