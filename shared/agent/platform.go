package agent

const (
	desktop = "desktop"
	mobile  = "mobile"
	tablet  = "tablet"
	tv      = "tv"
	console = "console"

	ios       = "ios"
	android   = "android"
	windows   = "windows"
	macOS     = "macos"
	linux     = "linux"
	chromeOS  = "chromeos"
	harmonyOS = "harmonyos"
)

// Devices lists every device that Platform returns. Callers must not change it.
var Devices = []string{desktop, mobile, tablet, tv, console, Unknown}

// Systems lists every operating system that Platform returns. Callers must not change it.
var Systems = []string{ios, android, windows, macOS, linux, chromeOS, harmonyOS, Unknown}

// Platform returns one of Devices and one of Systems.
//
// Safari on an iPad sends a Mac's agent by default, and so reads as a desktop with macOS.
func Platform(ua []byte) (device, os string) {
	ua = clip(ua)
	from, to := firstComment(ua)
	// Searching the short comment, and not the whole agent, keeps the common cases fast.
	comment := ua[from:to]
	switch {
	case starts(comment, "iPhone"), starts(comment, "iPod"):
		return mobile, ios
	case starts(comment, "iPad"):
		return tablet, ios
	case starts(comment, "Macintosh"):
		if hasAny(ua[to:], "Mobile/", "iOS/") {
			return tablet, ios
		}
		return desktop, macOS
	case has(comment, "Windows"):
		return windowsDevice(comment), windows
	case has(comment, "Harmony"):
		if starts(comment, "PC") {
			return desktop, harmonyOS
		}
		return androidDevice(ua, comment), harmonyOS
	case has(comment, "Android"):
		return androidDevice(ua, comment), android
	case has(comment, "CrOS"):
		return desktop, chromeOS
	}
	return rarePlatform(ua, comment)
}

func windowsDevice(comment []byte) string {
	switch {
	case has(comment, "Xbox"):
		return console
	case has(comment, "Phone"):
		return mobile
	}
	return desktop
}

func androidDevice(ua, comment []byte) string {
	switch {
	case has(comment, "TV") && hasAny(comment, " TV", "TV ", "TV;"), hasAny(comment, " AFT", "BRAVIA"):
		return tv
	case has(comment, "Tablet"):
		return tablet
	case has(ua, "Mobi"), starts(comment, "Phone"), has(ua, "Opera Mini"):
		return mobile
	case hasAny(ua, "TV", "CrKey", "Chromecast", "BOX", "Box"):
		return tv
	}
	return tablet
}

func rarePlatform(ua, comment []byte) (device, os string) {
	os = Unknown
	if has(comment, "Linux") {
		os = linux
	}
	switch {
	case hasAny(ua, "TV", "CrKey") || starts(comment, "Web0S") || starts(ua, "Roku"):
		return tv, os
	case starts(comment, "X11") && !has(ua, "Mobile"):
		return desktop, os
	case hasAny(comment, "PlayStation", "PLAYSTATION", "Nintendo"):
		return console, os
	case has(ua, "iPad"):
		return tablet, ios
	case hasAny(ua, "iPhone", "(iOS"):
		return mobile, ios
	case hasAny(ua, "Android", "; Adr "):
		return mobile, android
	case hasAny(comment, "Tablet", "PlayBook"):
		return tablet, os
	case hasAny(ua, "Mobi", "MIDP", "Opera Mini", "Symbian", "BlackBerry", "Nokia"):
		return mobile, os
	case os == linux && starts(ua, "Mozilla/"):
		return desktop, os
	}
	return Unknown, os
}
