"""Khronos's own validator for glTF."""

import json
import subprocess
from pathlib import Path

NODE = Path(__file__).parent.parent / ".cache" / "node"
VALIDATE = """
const validator = require('gltf-validator'), fs = require('fs');
const check = path => validator.validateBytes(new Uint8Array(fs.readFileSync(path)));
Promise.all(process.argv.slice(1).map(check))
  .then(reports => console.log(JSON.stringify(reports.map(r => r.issues))));
"""


def faults_in(files):
    """Its errors and warnings."""
    command = [NODE / "bin" / "node", "-e", VALIDATE, *files]
    reports = json.loads(subprocess.run(command, cwd=NODE, capture_output=True, check=True).stdout)
    assert len(reports) == len(files)
    return [m for report in reports for m in report["messages"] if m["severity"] < 2]
