name: fixrunner check
description: Says whether a change breaks any test, and whether its own tests prove it
branding:
  icon: check-circle
  color: green

inputs:
  base:
    description: The branch, tag or commit to compare with. By default it follows from the event
  require-proof:
    description: Fail unless some test needs the change
    default: "false"
  hunks:
    description: The most source hunks to undo, to find those that no test needs
  test:
    description: The test command, if neither fixrunner.toml nor detection gives it
  install:
    description: The install command, likewise
  directory:
    description: The project's folder within the repository
  args:
    description: More arguments of `fixrunner check`, one on each line, such as `--confirm=2`
  path:
    description: Where the repository is checked out
    default: .
  cache:
    description: Keep installs and fetched toolchains between jobs
    default: "true"
  cache-mb:
    description: The most that the cache may hold, unpacked
    default: "2048"
  install-only:
    description: Only put fixrunner on PATH and let it make sandboxes
    default: "false"
  archive:
    description: The URL or path of the archive to install. By default that of this action's release
  sha256:
    description: The archive's checksum. By default it is read from the `.sha256` file beside it
  token:
    description: Fetches the base, where the checkout kept no credentials
    default: ${{ github.token }}

outputs:
  verdict:
    description: Such as `fixed`, `unproven` or `regressed`. Empty if no run took place
    value: ${{ steps.check.outputs.verdict }}
  exit-code:
    description: That of `fixrunner check`
    value: ${{ steps.check.outputs.exit-code }}
  base:
    description: The commit that the change was compared with
    value: ${{ steps.base.outputs.commit }}
  markdown:
    description: The path of the report
    value: ${{ steps.check.outputs.markdown }}
  json:
    description: The path of the run as JSON, with all its evidence
    value: ${{ steps.check.outputs.json }}

runs:
  using: composite
  steps:
    # It comes first, since an action that is used below changes `github.action_*`.
    - name: Install fixrunner
      id: install
      shell: bash
      run: '"$GITHUB_ACTION_PATH/deploy/action/install.sh"'
      env:
        ARCHIVE: ${{ inputs.archive }}
        SHA256: ${{ inputs.sha256 }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}

    - name: Find the base
      id: base
      if: inputs.install-only != 'true'
      shell: bash
      working-directory: ${{ inputs.path }}
      run: '"$GITHUB_ACTION_PATH/deploy/action/find-base.sh"'
      env:
        BASE: ${{ inputs.base }}
        TOKEN: ${{ inputs.token }}

    - name: Restore snapshots
      id: restore
      if: inputs.install-only != 'true' && inputs.cache == 'true'
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.install.outputs.home }}/workspaces
        key: ${{ steps.install.outputs.cache-prefix }}
        restore-keys: ${{ steps.install.outputs.cache-prefix }}
      env:
        # An overlay's layer marks a replaced folder with an extended attribute.
        TAR_OPTIONS: --xattrs --xattrs-include=user.* --same-permissions --delay-directory-restore

    - name: Check the change
      id: check
      if: inputs.install-only != 'true'
      shell: bash
      working-directory: ${{ inputs.path }}
      run: '"$GITHUB_ACTION_PATH/deploy/action/check.sh"'
      env:
        FIXRUNNER_HOME: ${{ steps.install.outputs.home }}
        RESTORED_KEY: ${{ steps.restore.outputs.cache-matched-key }}
        CHECK_BASE: ${{ steps.base.outputs.commit }}
        CHECK_REQUIRE_PROOF: ${{ inputs.require-proof }}
        CHECK_HUNKS: ${{ inputs.hunks }}
        CHECK_TEST: ${{ inputs.test }}
        CHECK_INSTALL: ${{ inputs.install }}
        CHECK_DIRECTORY: ${{ inputs.directory }}
        CHECK_ARGS: ${{ inputs.args }}

    - name: Trim snapshots
      id: trim
      if: inputs.cache == 'true' && steps.check.outputs.verdict != ''
      continue-on-error: true
      shell: bash
      run: '"$GITHUB_ACTION_PATH/deploy/action/trim-cache.sh"'
      env:
        FIXRUNNER_HOME: ${{ steps.install.outputs.home }}
        SNAPSHOT_CACHE_MB: ${{ inputs.cache-mb }}
        PREFIX: ${{ steps.install.outputs.cache-prefix }}

    - name: Save snapshots
      if: steps.trim.outputs.key != '' && steps.trim.outputs.key != steps.restore.outputs.cache-matched-key
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.install.outputs.home }}/workspaces
        key: ${{ steps.trim.outputs.key }}
      env:
        TAR_OPTIONS: --xattrs --xattrs-include=user.*

    # An empty change, such as a new branch with no commit of its own, fails no job.
    - name: Give the verdict
      if: inputs.install-only != 'true' && steps.check.outputs.verdict != 'no_patch'
      shell: bash
      run: exit "$CODE"
      env:
        CODE: ${{ steps.check.outputs.exit-code }}
