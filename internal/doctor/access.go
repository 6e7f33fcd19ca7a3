package doctor

import (
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"limbus/internal/config"
)

// serviceUser is who the packaged daemon runs as.
const serviceUser = "limbus"

// checkServiceAccess finds what works under sudo and would then fail in the service.
func (e *exam) checkServiceAccess() {
	account, err := user.Lookup(serviceUser)
	if err != nil || e.ConfigPath != config.DefaultPath {
		return
	}
	groups, _ := account.GroupIds()               // with none, every device is reported
	devices, _ := filepath.Glob("/dev/gpiochip*") // the pattern is well formed
	if !e.config.DrivesLock() && e.config.Lamp.Pin == "" {
		devices = nil
	}
	if strings.HasPrefix(e.config.Camera.Source, "/dev/") {
		devices = append(devices, e.config.Camera.Source)
	}
	for _, device := range devices {
		if info, err := os.Stat(device); err == nil && !mayUse(info, account.Uid, groups) {
			e.note("service", Failure, fmt.Sprintf("the user %s may not open %s", serviceUser, device),
				`run "sudo udevadm trigger", or add that user to the device's group`)
		}
	}
}

// mayUse reports whether a file's mode lets a user both read and write it.
func mayUse(info os.FileInfo, uid string, groups []string) bool {
	const readWrite = 0o6
	mode := info.Mode().Perm()
	if owner, ok := info.Sys().(*syscall.Stat_t); ok && strconv.Itoa(int(owner.Uid)) == uid {
		mode >>= 6
	} else if ok && slices.Contains(groups, strconv.Itoa(int(owner.Gid))) {
		mode >>= 3
	}
	return mode&readWrite == readWrite
}
