<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>app.dev3d.dev3d</id>
  <name>dev3d</name>
  <summary>Turn a brief into a checked change</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <description>
    <p>
      A company of LLM agents plans, builds, reviews and tests a change to your project, and hands back a diff that
      your own tests have judged. It runs on local models and shows the work in a live 3D office.
    </p>
  </description>
  <launchable type="desktop-id">dev3d.desktop</launchable>
  <provides>
    <binary>dev3d</binary>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
