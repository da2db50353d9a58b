"""The office as numbers: floor plan, paths, poses, camera and picking."""
