import { onOtherEngine } from './support.js';

onOtherEngine('podman-5.5');
