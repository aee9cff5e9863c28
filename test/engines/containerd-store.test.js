import { onOtherEngine } from './support.js';

onOtherEngine('containerd-store');
