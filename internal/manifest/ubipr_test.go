package manifest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func annotation(pose, gaze int) string {
	return fmt.Sprintf(" FileName;Size;CamDist;LPoseAngle;LGazeAngle;LGlass;\r\n a.JPG;\r\n 2912;\r\n 4368;\r\n 3;\r\n 8;\r\n %d;\r\n %d;\r\n No;\r\n", pose, gaze)
}

func listFolder(t *testing.T, files map[string]string, papersChoice bool) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	rows, err := UBIPr(dir, papersChoice)
	if err != nil {
		return err.Error()
	}
	var listed []string
	for _, row := range rows {
		listed = append(listed, filepath.Base(row.Path), row.Subject, row.Eye)
	}
	return strings.Join(listed, " ")
}

func TestUBIPr(t *testing.T) {
	files := map[string]string{
		"C10_S1_I1.jpg": "", "c2_s2_i1.JPG": "", "C1_S1_I10.jpg": "", "C1_S1_I2.jpg": "", "C1_S2_I1.jpg": "", "C2_S1_I1.jpg": "",
		"C1_S1_I2.txt": annotation(0, 0), "C1_S1_I10.txt": annotation(0, -30), "C2_S1_I1.txt": annotation(45, 0),
		"._C1_S1_I2.jpg": "", "readme.pdf": "",
	}
	for papersChoice, want := range map[bool]string{
		false: "C1_S1_I2.jpg 1 right C1_S1_I10.jpg 1 right C1_S2_I1.jpg 1 right C2_S1_I1.jpg 1 left c2_s2_i1.JPG 1 left C10_S1_I1.jpg 5 left",
		true:  "C1_S1_I2.jpg 1 right C1_S2_I1.jpg 1 right",
	} {
		if got := listFolder(t, files, papersChoice); got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
	for want, files := range map[string]map[string]string{
		"no image named":             {"eye.jpg": ""},
		"the same image":             {"C1_S1_I1.jpg": "", "C1_S1_I1.png": ""},
		"two sessions":               {"C1_S1_I1.jpg": ""},
		"C1_S1_I1.txt: not a whole":  {"C1_S1_I1.jpg": "", "C1_S1_I1.txt": strings.TrimSuffix(annotation(0, 0), " No;\r\n")},
		`its GazeAngle is "up", not`: {"C1_S1_I1.jpg": "", "C1_S1_I1.txt": strings.Replace(annotation(0, 77), "77", "up", 1)},
	} {
		if got := listFolder(t, files, true); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzAnnotation(f *testing.F) {
	f.Add(annotation(0, 0))
	f.Fuzz(func(t *testing.T, text string) {
		if frontal, err := isFrontal(text); frontal && (err != nil || !strings.Contains(text, "GazeAngle")) {
			t.Errorf("frontal, with %v", err)
		}
	})
}
