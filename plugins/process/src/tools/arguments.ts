import * as z from 'zod';

export const pid = z.number().int();
export const timeout = z.number().min(0).optional();
export const flag = z.boolean().optional();
export const pattern = z.string().max(2000).optional();
export const unlistedArguments = ['verbose_timing'];
